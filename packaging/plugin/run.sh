#!/bin/sh
# run.sh SESSION COMMAND [ARGUMENT...]: what the plugin's slash commands run.
exec 2>&1 </dev/null
root=$(dirname -- "$0")
export CLAUDE_CODE_SESSION_ID="$1" NO_COLOR=1
command=$2
shift 2
cgctl=$(PATH=$PATH:$HOME/.local/bin command -v cgctl)

if [ "$command" = setup ]; then
  # A cgctl from pipx or the like is upgraded by its own tool.
  if [ -n "$cgctl" ] && ! grep -q "Context Graph's install.sh" "$cgctl"; then
    exec "$cgctl" install --yes "$@"
  fi
  # The plugin runs from the clone itself, or from a cache beside the client's own clone.
  for script in "$root/../install.sh" "$root/../../../../marketplaces/context-graph/packaging/install.sh"; do
    [ -r "$script" ] && exec /bin/sh "$script" --yes "$@"
  done
  [ -n "$cgctl" ] && exec "$cgctl" install --yes "$@"
  echo "The plugin cannot find the repository that it came from. Clone that, and run packaging/install.sh."
  exit 1
fi
if [ -z "$cgctl" ]; then
  echo "Context Graph is not set up yet. Run /cg-setup."
  exit 1
fi
exec "$cgctl" "$command" "$@"
