from context_graph.daemon.commands._effects import ASKERS as ASKERS
from context_graph.daemon.commands._effects import Footprint as _Footprint
from context_graph.daemon.commands._effects import effects_of as effects_of
from context_graph.daemon.commands._effects import headline as headline
from context_graph.daemon.commands._launch import MAX_FOLDER as MAX_FOLDER
from context_graph.daemon.commands._line import locate as locate
from context_graph.daemon.commands._parts import names as _names

# Retired: nothing reads these.
MAX_TOKENS = 600
VIEWERS = _names("cat head tail less more nl bat wc diff cmp sort stat xxd")
FILTERS = _names("grep egrep fgrep rg ag sed awk jq yq")
QUIET = VIEWERS | FILTERS | _names("ls find tree echo printf pwd cd cut uniq tr tee sleep")
QUIET_GIT = _names("diff log show status blame grep branch ls-files commit add")
WRITERS = _names("tee touch rm mv truncate")
WRAPPERS = _names("sudo time env nice nohup command exec timeout xargs")
KEYWORDS = _names("do then else if while until ! { } done fi")
OPTIONS_WITH_VALUE = _names("-A -B -C -m -g -t --include --exclude --glob --type")

Effects = _Footprint
