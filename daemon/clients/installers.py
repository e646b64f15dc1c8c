"""Each client's installer. They stand apart from `known.py`, which the daemon imports."""

from context_graph.daemon.clients.known import ByClient
from context_graph.daemon.install.installer import Installer

INSTALLERS = ByClient[Installer](".install.installer:INSTALLER")
