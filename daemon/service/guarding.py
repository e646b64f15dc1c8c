"""The live guard: a proposed call, the facts from disk that its rules need, and the verdict."""

import os

from msgspec.structs import replace

from context_graph.daemon.calls.facts import Act, facts_of
from context_graph.daemon.engine.guard import Case, judge, rules_in_force
from context_graph.daemon.engine.state import Session, World
from context_graph.daemon.events.proposal import Proposal
from context_graph.daemon.ingest import workspace
from context_graph.daemon.ingest.disarming import disarming_by
from context_graph.daemon.rules.verdict import Verdict
from context_graph.daemon.service.core import Core
from context_graph.daemon.shell.line import read_line
from context_graph.daemon.shell.parts import Program
from context_graph.daemon.shell.programs.usage import usage_of
from context_graph.daemon.shell.programs.wrappers import SHELLS
from context_graph.daemon.shell.work import Work


def verdict_on(core: Core, world: World, session: Session, proposal: Proposal, agent_id: str = "") -> Verdict | None:
    proposal = workspace.with_aliases(proposal)
    facts, files = facts_of(proposal), core.rule_cache.of(session)
    paths = [f"{touch.path}/_" if touch.tree else touch.path for touch in facts.touches]
    paths += [f"{run.folder}/_" for run in facts.runs if run.folder]
    paths += session.ledger.typed if any(run.gate for run in facts.runs) else []
    folders = files.folders_for(paths)
    written = core.rule_cache.read(files, folders).checked
    in_force = rules_in_force(world.repository(session.repository), session, written)
    disarming = disarming_by(proposal, files, folders, in_force, core.home.config)
    # A command may lead into another worktree, which has a branch of its own.
    places = {run.place for run in facts.runs if run.gate or run.form.operands[:1] == ("merge",)}
    roots = {workspace.locate(os.path.join(session.project, folder or "")).project for folder in places}
    branch = workspace.survey(roots.pop(), (), core.redact).branch if len(roots) == 1 and None not in places else ""
    whole = (touch.path for touch in facts.touches if touch.act is Act.CREATE)
    if existing := frozenset(path for path in whole if os.path.isfile(os.path.join(proposal.project, path))):
        proposal = replace(proposal, existing=existing)
    return judge(world, session, Case(proposal, agent_id, written, branch, disarming), core.config.watch)


def is_in_doubt(proposal: Proposal) -> bool:
    if not proposal.command:
        return False
    line = read_line(proposal.command, proposal.cwd, proposal.project)
    return line.unknown or any(_is_veiled(program) for program in line.programs if program.work is not Work.LOOK)


def _is_veiled(program: Program) -> bool:
    """It is a shell script, or its folder, a verb or a flag may be in a variable."""
    if program.folder is None or program.name in SHELLS or program.name.endswith((".sh", ".ps1")):
        return True
    return any(
        not word.known and word.text.startswith(("$", "`")) and before not in usage_of(program.name).valued
        for before, word in zip(("", *program.argv), program.args, strict=False)
    )
