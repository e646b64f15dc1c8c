"""The live guard: a proposed call, the facts from disk that its rules need, and the verdict."""

import os

from context_graph.daemon.calls.facts import facts_of
from context_graph.daemon.engine.guard import Case, judge, rules_in_force
from context_graph.daemon.engine.state import Session, World
from context_graph.daemon.events.proposal import Proposal
from context_graph.daemon.ingest import workspace
from context_graph.daemon.ingest.disarming import disarming_by
from context_graph.daemon.rules.verdict import Verdict
from context_graph.daemon.service.core import Core
from context_graph.daemon.shell.line import read_line


def verdict_on(core: Core, world: World, session: Session, proposal: Proposal, agent_id: str = "") -> Verdict | None:
    facts, files = facts_of(proposal), core.rule_cache.of(session)
    paths = [f"{touch.path}/_" if touch.tree else touch.path for touch in facts.touches]
    paths += [f"{run.folder}/_" for run in facts.runs if run.folder]
    paths += session.ledger.typed if any(run.gate for run in facts.runs) else []
    folders = files.folders_for(paths)
    written = core.rule_cache.read(files, folders).checked
    in_force = rules_in_force(world.repository(session.repository), session, written)
    disarming = disarming_by(proposal, files, folders, in_force, core.home.config)
    # A command may lead into another worktree, which has a branch of its own.
    places = {run.folder for run in facts.runs if run.gate or run.form.operands[:1] == ("merge",)}
    roots = {workspace.locate(os.path.join(session.project, folder or "")).project for folder in places}
    branch = workspace.survey(roots.pop(), (), core.redact).branch if len(roots) == 1 and None not in places else ""
    return judge(world, session, Case(proposal, agent_id, written, branch, disarming), core.config.watch)


def is_in_doubt(proposal: Proposal) -> bool:
    return bool(proposal.command) and read_line(proposal.command, proposal.cwd, proposal.project).unknown
