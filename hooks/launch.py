"""What installed hooks run: `python -IS launch.py ARGS`. Kept short, because a script is compiled on every run."""

import posix
import sys

if __name__ == "__main__":
    # -S hides site-packages, so name the package's folder, and first of all the environment's, for posix_ipc.
    package = sys.modules["context_graph"] = type(sys)("context_graph")
    package.__path__ = [__file__.rsplit("/", 2)[0]]
    sys.path.insert(0, f"{sys.executable.rsplit('/', 2)[0]}/lib/python3.{sys.version_info[1]}/site-packages")
    try:
        from context_graph.hooks.main import run
    except Exception:  # Half removed or half upgraded, which must not show in the session.
        posix._exit(0)
    # Output is already written, and tearing the interpreter down would cost more than the hook did.
    posix._exit(run(sys.argv[1:]))
