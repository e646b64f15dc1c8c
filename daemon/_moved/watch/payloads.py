from context_graph.daemon.clients._json import *
from context_graph.daemon.clients._prompts import *
from context_graph.daemon.clients.claude import _speakers
from context_graph.daemon.clients.claude._payloads import *

NOT_THE_USER = (*_speakers.NOT_THE_USER, "<task-notification>", "<bash-notification>", "<agent-notification>")
NOT_THE_USER += ("<teammate-message",)
PREAMBLES = ("system-reminder", "ide_opened_file", "ide_selection")
