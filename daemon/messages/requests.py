"""How a brief tells what the user has asked for: the goal if it is sure, and otherwise the latest requests."""

from context_graph.daemon.memory.digest import Digest
from context_graph.daemon.prompts.conversation import SURE_TASK_ODDS, Conversation, Prompt
from context_graph.daemon.text.quoting import clip, ends, plain, quote

GOAL_CHARS = 420
PLAN_GOAL_CHARS = 260  # The plan's steps are told apart, and its last lines are seldom the request.
REQUEST_CHARS = 170
TASK_CHARS = 110


def goal(digest: Digest) -> list[str]:
    return [told(task, is_task=True)] if (task := digest.conversation.goal) else []


def in_order(digest: Digest) -> list[str]:
    tasks = digest.conversation.tasks[-1:]
    return [told(prompt, prompt in tasks) for prompt in _candidates(digest.conversation)]


def most_telling(digest: Digest) -> list[str]:
    """The latest request is what the agent is at. Of the others, those come first that may be tasks of their own."""
    conversation = digest.conversation
    tasks, prompts = conversation.tasks[-1:], _candidates(conversation)
    others = sorted(prompts[:-1], key=lambda prompt: (prompt in tasks, conversation.claim(prompt)), reverse=True)
    return [told(prompt, prompt in tasks) for prompt in (*prompts[-1:], *others)]


def told(prompt: Prompt, is_task: bool = False) -> str:
    """A request in the user's words, with what it answers and what was committed after it."""
    if not is_task:
        text = clip(prompt.text, REQUEST_CHARS)
    else:
        text = (
            clip(prompt.text, PLAN_GOAL_CHARS) if prompt.plan and not prompt.approved else ends(prompt.text, GOAL_CHARS)
        )
    return f'"{text}"{_question(prompt)}{_answers(prompt)}{_commits(prompt)}'


def _candidates(conversation: Conversation) -> list[Prompt]:
    """Without a goal, all from the last task that plainly began something, or from where work was called off."""
    if conversation.goal:
        return conversation.steering
    plain_starts = [task.number for task in conversation.tasks if task.odds > SURE_TASK_ODDS]
    start = min(
        max([conversation.scrapped_at, *plain_starts]),
        *(task.number for task in conversation.tasks[-1:]),
        conversation.around.prompts,
    )
    return [prompt for prompt in conversation.requests if prompt.number >= start]


def plan(digest: Digest) -> list[str]:
    conversation = digest.conversation
    for prompt in reversed(conversation.tasks[-1:] + conversation.steering):
        if prompt.plan and prompt.number >= conversation.scrapped_at:
            return [f'"{prompt.plan}" ({"approved" if prompt.approved else "given"} by the user)']
    return []


def last_words(digest: Digest) -> list[str]:
    return [f'"{words}"'] if (words := digest.conversation.last_words) else []


def open_tasks(digest: Digest) -> list[str]:
    """What was listed before the user called work off is left out, until the agent lists it again."""
    conversation = digest.conversation
    start = max((task.number for task in conversation.tasks), default=0)
    current, left = [], []
    for key, subject in digest.tasks.items():
        listed, text = digest.listed.get(key) or conversation.around.prompts, clip(plain(subject), TASK_CHARS)
        if listed >= max(start, conversation.scrapped_at):
            current.append(text)
        elif listed >= conversation.scrapped_at:
            left.append(f"{text} (left from an earlier request, and perhaps no longer wanted)")
    return list(dict.fromkeys(current + left))


def _commits(prompt: Prompt) -> str:
    if subjects := [quote(subject, REQUEST_CHARS) for subject in prompt.commits if subject]:
        more = ", with more edits since" if prompt.edited and not prompt.committed else ""
        return f" (then committed: {', '.join(subjects)}{more})"
    return " (its edits were committed)" if prompt.committed else ""


def _question(prompt: Prompt) -> str:
    return f' (to the agent\'s "{prompt.question}")' if prompt.question else ""


def _answers(prompt: Prompt) -> str:
    return f' (asked, the user chose: "{"; ".join(prompt.answers)}")' if prompt.answers else ""
