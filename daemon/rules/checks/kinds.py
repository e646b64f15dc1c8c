"""The kinds of check. A stored check with any other tag is an error."""

from typing import get_args

from context_graph.daemon.rules.checks.before import Before
from context_graph.daemon.rules.checks.branch import Branch
from context_graph.daemon.rules.checks.command import Command
from context_graph.daemon.rules.checks.content import Content
from context_graph.daemon.rules.checks.files import Files
from context_graph.daemon.rules.checks.message import Message
from context_graph.daemon.rules.checks.reminder import Reminder
from context_graph.daemon.rules.checks.together import Together

Check = Command | Files | Before | Together | Content | Message | Branch | Reminder
KINDS: tuple[type[Check], ...] = get_args(Check)
