from context_graph.daemon.clients._json import *
from context_graph.daemon.clients._prompts import *
from context_graph.daemon.clients.claude import _speakers
from context_graph.daemon.clients.claude._payloads import *

_SENT = ("<task-notification>", "<bash-notification>", "<agent-notification>", "<teammate-message")
NOT_THE_USER = (*_speakers.NOT_THE_USER, *_SENT)
PREAMBLES = ("system-reminder", "ide_opened_file", "ide_selection")
