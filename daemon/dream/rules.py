"""Standing rules: the sentences in which a user says how to work from here on, and not what to do next.

A rule is always a stretch of the prompt itself, so it comes back word for word.
"""

import re

from context_graph.daemon.dream.prompts import Sentence, Voice

MAX_RULE_CHARS = 400

LEAD_IN = (
    r"(?:[*_(]{0,2}(?:please|pls|also|and|but|so|oh|ok(?:ay)?|yes|no(?=,)|thanks|great|good|btw|by the way|actually"
    r"|again|just|now|however|important|note|reminder|remember(?: to| that)?|keep in mind(?: that)?|to be clear"
    r"|one (?:more |last )?thing|first|second|third|finally|in general|whatever you do|make sure (?:to|you)"
    r"|be sure to|don't forget(?=:)|(?:in|for) this (?:repo(?:sitory)?|project|codebase|session))"
    r"[*_]{0,2}[,:!]?[*_]{0,2}(?: [-–—])? ){0,5}[*_(]{0,2}"
)
# What an agent does while working, as opposed to what the program that it builds does.
_CHANGING = r"touch|modify|edit|change|alter|commit|push|force[- ]push|delete|remove|rewrite|refactor"
_WORK = (
    rf"(?:{_CHANGING}|use|add|run|install|create|write|mock|skip|ask|merge|rebase|amend|deploy|publish|rename|move"
    r"|introduce|upgrade|update|bump|reformat|format|disable|suppress|hard-?code|guess|assume|make|put|leave|read"
    r"|open|call|import|include|mention|start|restart|kill|stop|break|drop|overwrite|revert|reset|stage|check|follow"
    r"|rely|depend|log|print|store|generate|regenerate|download|access|execute|comment|apologi[sz]e|explain|work"
    r"|mess|go|bypass|ignore|invent|duplicate|pin|weaken|git|sudo|test|build|summari[sz]e|try|implement|send)\b"
)
_NOT_AN_ORDER = (
    r"(?:mind|seen|been|had|heard|got|thought|gets|knew|saw|done|the|a|an|true|false|on|in|at|when|again|before|null"
    r"|show|display|render|redirect|(?!embed|feed|seed|proceed|exceed)\w+ed|(?!bring|ping)\w+ing|\w+[^\Wsu]s)\b"
)
_DONT = r"(?:do not|don'?t|must not|mustn'?t)"
_UNWANTED = rf"i {_DONT} want (?:any (?:new|more|extra) \w|to (?:use|add|introduce|depend|rely|break|touch|make)\b)"
_TOOL = r"(?!(?:a|an|the|this|that|these|those|it|only)\b)[^\s,]+(?: [^\s,]+)?"
_LASTING = (
    r"from now on|from here on|going forward|in (?:the )?future,|henceforth|at all times|under no circumstances"
    r"|for the rest of (?:this|the|our) (?:session|conversation|project|work)"
)

# The user says outright that it lasts.
_DECLARED = (
    r"(?:(?:a|one|another|new|house|ground|standing|hard|project|general|important|golden|two|three|few|some"
    r"|my|the) ){0,3}"
    r"rules?(?: #?\d+| one| two)?(?: (?:for|in|of) [\w ]{1,30})?(?: is)?\**(?::| [-–—]) ?\S",
    rf"(?:.{{0,200}}\b)?(?:{_LASTING})",
    rf"{_DONT},? under any circumstances",
    r"as a (?:general )?rule\b|(?:remember|keep in mind)(?::| that) .{0,200}\b(?:always|never|must)\b",
)
_HABITS = (
    rf"(?:(?:you|we) (?:(?:must|should|need to|have to|are to|can|may) )?|i (?:want|need|expect) you to |let's )?"
    rf"(?:always|never),? (?:ever )?(?!{_NOT_AN_ORDER})[\w`-]+",
    rf"(?:{_DONT}|you (?:must not|mustn'?t|should not|shouldn'?t|may not|are not (?:allowed )?to|'re not allowed to)"
    rf"|i (?:{_DONT}|never) want you to),? (?:ever \w+|{_WORK})",
    _UNWANTED,
    rf"we {_DONT} (?:use|commit|push|mock|allow)\b",
    r"(?:avoid|stop|quit|refrain from) (?:using|adding|touching|editing|modifying|changing|committing|pushing|asking"
    r"|creating|writing|mocking|making|apologi[sz]ing|running|installing)\b",
    rf"(?:(?:we|i|this (?:project|repo)) )?(?:only )?uses? {_TOOL}(?: (?:for|in|to) [\w ]{{1,30}}| here)?"
    rf"(?:,| [-–—]|;)? \(?(?:and )?(?:not|never|instead of|rather than) {_TOOL}$",
    rf"use {_TOOL} (?:for (?:all|every|any)|everywhere|exclusively|only\b)",
    rf"(?:i )?prefer .{{1,60}} (?:over|to) \S|stick (?:to|with) {_TOOL}$",
    r"only (?:ever \w+|(?:use|touch|edit|modify|change|commit|push|work)\b(?! the (?:first|last)))",
    r"no (?:more |new |extra |external |third-party )*(?:dependencies|deps|libraries|packages|emojis?|comments|mocks"
    r"|mocking|force[- ]push\w*|commits|breaking changes|sudo)(?:$|,| please| in | without| unless| ever| allowed)",
    r"leave (?!it\b|that\b|them\b).{1,60} (?:alone|untouched)|(?:stay (?:out of|away from)|hands off) \S",
    r".{1,80} (?:is|are) (?:strictly )?off[- ]limits",
    r".{1,80} (?:must|should) (?:never|not) be (?:touched|edited|modified|changed|committed|pushed)",
    r".{1,80} must (?:always|never|only) be (?:run|used|written|made|added|kept)\b",
    r"write (?:all |every )(?:\w+ ){1,3}in (?!the\b|a\b|one\b|this\b)\w+$",
    r"keep .{1,60} (?:unchanged|untouched|intact|stable|backwards?[- ]compatible)",
    r"keep (?:(?:all|your|the) )*(?:answers|replies|responses|commits|commit messages|functions|lines|diffs) \w",
    r"(?:ask|check with|confirm with|tell)(?: me)?(?: first| for \w+)? before \w",
    r"(?:reply|respond|answer|talk|speak)(?: to me)?(?: only)? in (?!the\b|a\b|one\b)\w+(?: only| please)?$",
    rf"{_WORK}.{{1,120}} (?:(?:before|after) (?:each|every|any) (?:\w+ )?(?:commit|push|change|edit|step|task|pr)"
    r"|before (?:committing|pushing|you commit|you push)|(?:whenever|every time|each time) you)",
    r"(?:whenever|every time|each time|any ?time) you (?!\w+ed\b)[^,]{1,120}, (?!it\b|the\b|i\b|you\b)\w",
    r"(?:before|after) (?:each|every|any) (?:\w+ )?(?:commit|push|change|edit|step|task|pr),? \w",
    r"(?:all|every|each) (?:new \w+|code|commits?|changes?|functions?|tests?|prs?)\b.{0,40} (?:must|needs?|has to) \w",
    r"(?:can|could|would) you (?:please )?(?:always|never|stop (?:using|adding|asking)) \w",
)
_OTHER_LANGUAGES = (
    r"(?:ab (?:jetzt|sofort)|von nun an|niemals|désormais|dorénavant|à partir de maintenant|ne \w+ jamais|n'\w+ jamais"
    r"|a partir de (?:ahora|agora)|de ahora en adelante|nunca \w+(?:es|as)\b|никогда не \w+(?:ай|яй|те)\b|отныне)",
    r"(?:verwende|benutze|nutze|ändere|schreibe|antworte) (?:bitte )?(?:immer|nie|niemals)\b",
    r"(?:utilise|lance|réponds) toujours|(?:usa|ejecuta|responde) siempre|siempre (?:usa|ejecuta|responde)\b",
    r"всегда \w+(?:ай|яй|уй|те)\b|今後は?|これからは|.{0,60}(?:常に.{1,60}(?:ください|こと)$|絶対に.{1,60}ないで)",
    r"请?(?:从现在(?:开始|起)|以后(?:都|不要|请)|永远不要|始终|不要(?:修改|使用|提交))",
)
_IS_DECLARED = re.compile(f"{LEAD_IN}(?:{'|'.join(_DECLARED)})")
_IS_HABIT = re.compile(f"{LEAD_IN}(?:{'|'.join(_HABITS + _OTHER_LANGUAGES)})")
_IS_PROHIBITION = re.compile(rf"{LEAD_IN}(?:(?:always|never) {_WORK}|{_DONT} {_WORK}|{_UNWANTED})")
_IS_AFTERWORD = re.compile(
    rf"{LEAD_IN}(?:(?:never|{_DONT}) (?:{_CHANGING})\b(?! this file)|from now on|rule:)|(?:please|also|and|btw),? "
)
_ONE_OFF = re.compile(
    r"\b(?:yet|for now|right now|this time|this once|for the moment|at the moment|for this (?:one|step|run|commit)"
    r"|just (?:explain|tell|show|answer|describe|list|plan|look|give))\b"
)
_POINTS_BACK = re.compile(
    rf"{LEAD_IN}(?:always|never|{_DONT})(?: ever)? \w+ (?:it|them|there|(?:this|that|these|those)(?: one)?"
    r"(?=$|,| again| by | without| unless))(?!\w)"
)
_CLAUSE = re.compile(r"`[^`]{0,200}`|\"[^\"]{0,300}\"|(?P<joint>[,;:] (?:and |but )?| (?:and|but|[-–—]) | \()")
_THEN_A_TASK = re.compile(
    rf"{LEAD_IN}(?:never|{_DONT}) [^,;]{{1,200}}"
    r"(?=[,;] (?:and|but|now|just) (?:please )?(?:fix|implement|build|make)\b)"
)
_NAMES_A_RULE = re.compile(rf"\b(?:always|never|{_DONT}|use) ")
_REPORTED = re.compile(
    r"^(?:the|an?|my|our|this|these|some) |\b(?:if|when|unless|says?|said|told|that|which|should|they|it|i)\b"
)


def normal(text: str) -> str:
    """The form that patterns are matched on. Offsets into it are offsets into the text."""
    return text.replace("İ", "I").lower().replace("’", "'").rstrip(" .!*_)。！")


def find_rules(prompt: str, sentences: list[Sentence]) -> dict[Sentence, tuple[int, int]]:
    """The sentences of the prompt that hold a rule, each with the rule's start and end."""
    found = {}
    free: Sentence | None = None  # The sentence before, unless it holds a rule.
    for sentence in sentences:
        text = normal(prompt[sentence.start : sentence.end])
        at = _rule_start(text, sentence.voice)
        start = None if at is None else sentence.start + at
        if at is not None and _POINTS_BACK.match(text, at):
            # "Never edit it" is worth keeping only with the words that say what "it" is.
            adjoins = free and prompt[free.end : sentence.start] == " "
            start = sentence.start if at else free.start if free and adjoins else None
        if start is not None and sentence.end - start <= MAX_RULE_CHARS:
            task = _THEN_A_TASK.match(text, at or 0)
            found[sentence] = (start, sentence.start + task.end() if task else sentence.end)
        free = sentence if start is None else None
    return found


def clauses(rule: str) -> list[str]:
    """The rules that one sentence holds, as in "Never push, and always run the tests"."""
    text, parts, done = normal(rule), [], 0
    for match in _CLAUSE.finditer(text):
        if (
            match["joint"]
            and _IS_PROHIBITION.match(text, match.end())
            and _NAMES_A_RULE.search(text, done, match.start())
        ):
            parts.append(rule[done : match.start()])
            done = match.end()
    return [*parts, rule[done:]]


def _rule_start(text: str, voice: Voice) -> int | None:
    if voice is Voice.LISTED_RULE:
        return 0
    if len(text) > 3 * MAX_RULE_CHARS:
        return None
    if text.endswith(("?", "？")):
        text = text[:-1] if re.match(r"(?:can|could|would) you ", text) else ""
    for at in (0, *(match.end() for match in _CLAUSE.finditer(text) if match["joint"])):
        clause = text[at:]
        if voice is Voice.AFTERWORD and not _IS_AFTERWORD.match(clause):
            continue
        if at == 0 and _IS_DECLARED.match(clause) and not _quotes_marker(clause):
            return 0
        if _ONE_OFF.search(clause):
            continue
        if at == 0 and _IS_HABIT.match(clause):
            return 0
        if at and _IS_PROHIBITION.match(clause):
            before = text[:at]
            if re.match(r"(?:when|whenever|if|while|before|after) (?:you|\w+ing)\b|(?:in|for|under) ", before):
                return 0  # The condition is part of the rule.
            # "They fail and never run" continues a description. A comma or a colon starts afresh.
            if (
                before.endswith((" and ", " but "))
                and not re.search(r"[,;] \w+ $", before)
                and _REPORTED.search(before)
            ):
                continue
            return at
    return None


def _quotes_marker(text: str) -> bool:
    return bool(re.search(rf"[\"'“`](?:{_LASTING})", text))
