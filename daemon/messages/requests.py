"""How a brief tells what the user has asked for: the task, the later requests that steer it, and what is over."""

from context_graph.daemon.memory.digest import Digest
from context_graph.daemon.prompts.conversation import Prompt
from context_graph.daemon.text.quoting import clip, ends, plain

GOAL_CHARS = 420
PLAN_GOAL_CHARS = 260  # The plan's steps are told apart, and its last lines are seldom the request.
REQUEST_CHARS = 170
TASK_CHARS = 110
SURE_ODDS = 2.5  # Beyond this, the request before a new task is not needed to make sense of it.


def goal(digest: Digest) -> list[str]:
    if not digest.goal:
        return []
    conversation = digest.conversation
    task = conversation.tasks[-1] if conversation.tasks else Prompt("")
    text = clip(digest.goal, PLAN_GOAL_CHARS) if task.plan and not task.approved else ends(digest.goal, GOAL_CHARS)
    return [f'"{text}"{_question(task)}{_answers(task)}' + (" (edits for it were committed)" if task.committed else "")]


def aside(digest: Digest) -> list[str]:
    asked = digest.goal or next((prompt.text for prompt in digest.conversation.prompts), "")
    return [f'"{clip(asked, REQUEST_CHARS)}". What follows is of the last session that did real work.']


def earlier(digest: Digest) -> list[str]:
    """The tasks before the present one, unless the user called them off or plainly left them unfinished."""
    conversation, told = digest.conversation, []
    tasks = conversation.tasks
    for task, successor in zip(tasks[-2::-1], tasks[::-1], strict=False):
        sure = successor.odds > SURE_ODDS
        if task.number < conversation.scrapped_at or (sure and not task.committed):
            break
        told.append(f'"{clip(task.text, REQUEST_CHARS)}"' + (" (done and committed)" if task.committed else ""))
        if sure:
            break
    return told


def in_order(digest: Digest) -> list[str]:
    return list(map(_request, digest.conversation.steering))


def most_telling(digest: Digest) -> list[str]:
    """The latest request is what the agent is at. Of the others, those come first that may be tasks of their own."""
    conversation = digest.conversation
    steering = conversation.steering
    return list(map(_request, [*steering[-1:], *sorted(steering[:-1], key=conversation.claim, reverse=True)]))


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


def _request(prompt: Prompt) -> str:
    told = f'"{clip(prompt.text, REQUEST_CHARS)}"{_question(prompt)}{_answers(prompt)}'
    return f"{told} (committed)" if prompt.committed else told


def _question(prompt: Prompt) -> str:
    return f' (to the agent\'s "{prompt.question}")' if prompt.question else ""


def _answers(prompt: Prompt) -> str:
    return f' (asked, the user chose: "{"; ".join(prompt.answers)}")' if prompt.answers else ""
