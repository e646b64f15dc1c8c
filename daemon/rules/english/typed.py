"""Standing rules: the sentences in which a user says how to work from here on, and not what to do next.

A rule is always a stretch of the prompt itself, so it comes back word for word.
"""

import re

from context_graph.daemon.rules.english.conventions import is_convention
from context_graph.daemon.rules.english.sentences import Sentence, Voice

MAX_RULE_CHARS = 400

LEAD_IN = (
    r"(?:[*_(]{0,2}(?:please|pls|also|and|but|so|oh|ok(?:ay)?|yes|no(?=,)|thanks|great|good|btw|by the way|actually"
    r"|again|just|now|however|important|note|reminder|remember(?: to| that)?|keep in mind(?: that)?|to be clear"
    r"|one (?:more |last )?thing|first|second|third|finally|in general|whatever you do"
    r"|make sure(?: to| you| that you| we)?|be sure to|stop(?=,? do)|wait|in fact|for this (?:chat|conversation)"
    r"|don't forget(?=:)|(?:in|for) this (?:repo(?:sitory)?|project|codebase|session))"
    r"[*_]{0,2}[,:!]?[*_]{0,2}(?: [-–—])? ){0,5}[*_(]{0,2}"
)
_CHANGING = r"touch|modify|edit|change|alter|commit|push|force[- ]push|delete|remove|rewrite|refactor"
# What an agent does while working, as opposed to what the program that it builds does.
_CONDUCT = (
    r"touch|modify|edit|change|alter|commit|push|force[- ]push|refactor|use|run|install|mock|ask|merge|work on"
    r"|rebase|amend|deploy|publish|upgrade|reformat|suppress|hard[- ]?code|guess|assume|overwrite|execute|apologi[sz]e"
    r"|mess|bypass|invent|make up|fabricate|weaken|git|sudo|break|lie|hallucinate|over-?(?:engineer|complicate)"
)
# "Don't add a border" corrects one result. These verbs set a rule only when they speak of a whole kind of thing.
_MAKING = (
    r"add|create|write|skip|rename|move|remove|introduce|update|bump|format|disable|make|put|leave|read|open|call"
    r"|import|include|mention|start|restart|kill|stop|drop|revert|reset|stage|check|follow|rely|depend|log|print|store"
    r"|generate|regenerate|download|upload|access|comment|explain|work|go|ignore|duplicate|pin|test|build|summari[sz]e"
    r"|try|implement|send|take|give|suggest|do|verify|delete|rewrite"
)
_WORK = rf"(?:{_CONDUCT}|{_MAKING})\b"
_KIND = (
    r"(?:any(?! (?:more )?(?:code|changes?|edits?|actions?)(?:$|[,;]| just))"
    r"|anything (?:from|in|under|related|outside)|new|more|extra|additional|unnecessary|other"
    r"|(?:(?!(?:the|an?|th[eo]se|this|that|it|them)\b)[\w.-]+ )?(?:comments|tests|docs|documentation|files|emojis?"
    r"|dependencies|libraries|packages|secrets|fallbacks|mocks|assumptions|commits|summaries|scripts|migrations))\b"
)
_PART_OF_PROJECT = (
    r"(?:\S+ ){0,3}(?:\S*(?:\w/|_\w|\.[a-z]{1,4}\b)|(?:tests?|fixtures|apis?|schema|config\w*|files?|folder|directory"
    r"|database|db|migrations?|backend|frontend|existing|branch|logic|functionality|signatures?|interface)\b)"
)
# Words that carry a prohibition beyond the present step, whatever its verb.
_STANDS = (
    r"\b(?:unless (?!(?:it|the|they|there|an?)\b)\w+|until i|ever|again|myself|by hand"
    r"|without (?:asking|my|me|permission|approval|confirm\w*|telling|checking)|any ?more|yourself"
    r"|on your own|automatically|(?:in|to) (?:the |your )?(?:git(?:hub)?|commits?)|in this (?:repo|project))\b"
)
_OF_MIND = r"(?:know|see|think|understand|get|have|need|want|like|care|worry|forget|mind|remember|you|we|show)\b"
# What must follow "don't" for it to be a rule.
_BARRED = (
    rf"(?:actually |manually |just )?(?:ever \w+|(?:try to )?(?:{_CONDUCT})\b|(?:{_MAKING}) {_KIND}"
    rf"|(?:delete|rewrite|read|access|update) {_PART_OF_PROJECT}|(?!{_OF_MIND})\w+\b.{{0,120}}{_STANDS})"
)
_NOT_AN_ORDER = (
    r"(?:mind|seen|been|had|heard|got|thought|gets|knew|saw|done|the|a|an|true|false|on|in|at|when|again|before|null"
    r"|same|this|that|it|i|there|getting|have (?:been|seen)|said|told|gave|ran|made|did|know|see"
    r"|show|display|render|redirect|require|return|hide|enable|allow|visible|center|sort"
    r"|(?!embed|feed|seed|proceed|exceed)\w+ed|(?!bring|ping)\w+ing|\w+[^\Wsu]s)\b"
)
_DONT = r"(?:do not|don'?t|must not|mustn'?t)"
_YOU_MUST_NOT = (
    rf"(?:you (?:must not|mustn'?t|should not|shouldn'?t|may not)|you(?: are|'re) not (?:allowed |supposed )?to"
    rf"|i (?:{_DONT}|never) want you to|i(?:'ve| have)? (?:already )?(?:told|asked) you (?:not to|to not))"
)
_ALWAYS = (
    r"(?:(?:you|we) (?:(?:must|should|need to|have to|are to) )|you (?:can|may) |let'?s |try to "
    r"|i(?: want| need| expect|'d like| would like| told) you to |(?<=sure )(?:you|we) |we (?=\w+ use))?"
    rf"(?:always|never),? (?:ever )?(?!{_NOT_AN_ORDER})[\w`-]+"
)
_EVERY_TIME = r"(?:when ?ever|every ?time|each time|any ?time)"
_EVERY_STEP = (
    r"(?:before|after) (?:each|every|any) (?:\w+ ){0,2}"
    r"(?:commit|push|change|edit|step|task|pr|command|prompt|feature|fix|phase|update|response)s?\b"
)
_UNWANTED = (
    rf"(?:i )?{_DONT} want (?:any (?:new|more|extra) \w|to (?:use|add|introduce|depend|rely|break|touch|make)\b)"
)
_TOOL = r"(?!(?:a|an|the|this|that|these|those|it|only)\b)[^\s,]+(?: [^\s,]+)?"
_LASTING = (
    r"from now on|from here on|from this point (?:on|forward)|henceforth|under no circumstances"
    r"|for the rest of (?:this|the|our) (?:session|conversation|chat|project|work)"
)
# These also serve to talk of plans, so they count only at the head of a sentence or at the end of an order.
_AHEAD = r"(?:(?:going|moving) forward|(?:in|for) (?:the )?future(?: reference)?|next time|at all times)"
_ORDER_AHEAD = (
    rf"(?:let'?s |we should |{_DONT} )?(?:{_WORK}(?<!go)|keep\b|remember\b|(?<=sure you )\w+)"
    rf"(?! (?:it|that|this) next)(?:(?! so | that ).){{0,120}} {_AHEAD}$"
)

# The user says outright that it lasts.
_DECLARED = (
    r"(?:(?:a|one|another|new|house|ground|standing|hard|project|general|important|golden|two|three|few|some"
    r"|my|the) ){0,3}"
    r"rules?(?: #?\d+| one| two)?(?: (?:for|in|of) [\w ]{1,30})?(?: is)?\**(?::| [-–—]) ?\S",
    rf"(?:(?:(?!\b(?:so (?:that|we|i|it)|since|(?:that|which) (?:is|are))\b).){{0,200}}\b)?(?:{_LASTING})",
    rf"{_AHEAD},? (?!(?:i|we)(?:'ll|'d| will| may| might| would| want| plan| can)|it\b|the\b|this\b|there\b)\w",
    _ORDER_AHEAD,
    rf"{_DONT},? under any circumstances",
    r"as a (?:general )?rule\b|(?:remember|keep in mind)(?::| that) .{0,200}\b(?:always|never|must)\b",
)
_HABITS = (
    _ALWAYS,
    rf"(?:{_DONT}|{_YOU_MUST_NOT}),? {_BARRED}",
    _UNWANTED,
    rf"we {_DONT} (?:use|commit|push|mock|allow)\b",
    r"(?:avoid|stop|quit|refrain from) (?:using|adding|touching|editing|modifying|changing|committing|pushing|asking"
    r"|creating|writing|mocking|making|running|installing|putting|telling|saying|trying to) (?!(?:or|and|it|that)\b)\S",
    r"(?:avoid|stop|quit) (?:apologi[sz]ing|guessing|assuming|hard-?coding|committing|pushing|asking)\b",
    r"(?:continue|keep) (?:updating|committing|logging|using) \S",
    rf"(?:(?:we|i|this (?:project|repo)) )?(?:only )?uses? {_TOOL}(?: (?:for|in|to) [\w ]{{1,30}}| here)?"
    rf"(?:,| [-–—]|;)? \(?(?:and )?(?:not|never|instead of|rather than) {_TOOL}$",
    rf"use {_TOOL} (?:for (?:all|every|any)|everywhere|exclusively|only\b)",
    rf"(?:i )?prefer .{{1,60}} (?:over|to) \S|stick (?:to|with) {_TOOL}$",
    r"only (?:ever \w+|(?:use|touch|edit|modify|change|update|commit|push|work)\b(?! the (?:first|last)))",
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
    rf"(?:using [\w ]{{1,40}}, )?{_WORK}.{{0,120}} (?:{_EVERY_STEP}|as you go"
    rf"|before (?:committing|pushing|you commit|you push)|{_EVERY_TIME} (?:you|u)\b)",
    rf"{_EVERY_TIME} (?:(?:you|u)(?:'ve \w+| (?!\w+ed\b|click|press|open|hover))|i (?:ask|say|tell|give))"
    r"[^,]{1,120}(?:, (?!it\b|the\b|i\b|you (?!should|must|need|have to))| (?=make sure|please|always))\w",
    r"(?:if|when) [^,]{1,100}, (?:please |just |i want you to )?(?:ask|tell) me(?: first| before .*)?$",
    r"when(?:ever)? i (?:say|type|ask (?:you )?(?:to|for)) [^,]{1,80}, (?!it\b|the\b|i (?!mean|want))\w",
    r"when (?:you (?:commit|write|add|create)|committing|writing|adding|creating)"
    r"(?: (?:new )?(?:code|tests|commits|files|commit messages))?, \w",
    rf"(?:you {_DONT} (?:need|have)|no need) to (?:ask|keep asking)\b",
    rf"{_EVERY_STEP},? (?!it\b|the\b|i\b)\w",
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
_LEAD_IN = re.compile(LEAD_IN)
_LEFT_ALONE = re.compile(rf"(?:please )?leave (?!it\b|that\b|them\b){_PART_OF_PROJECT} (?:alone|untouched)")
_IS_PROHIBITION = re.compile(
    rf"{LEAD_IN}(?:(?:(?:you|we) (?:should|must|need to) )?(?:always|never) {_WORK}|{_DONT} {_BARRED}|{_UNWANTED}"
    rf"|(?:(?<=sure you )|(?<=please )){_ORDER_AHEAD})"
)
_IS_AFTERWORD = re.compile(
    rf"{LEAD_IN}(?:(?:never|{_DONT}) (?:{_CHANGING})\b(?! this file)|from now on|rule:)|(?:please|also|and|btw),? "
)
_ONE_OFF = re.compile(
    r"\b(?:yet|for now|right now|this time|this once|for the moment|at the moment"
    r"|(?:for|in) this (?:one|step|run|commit|turn|response|case)"
    r"|(?:just|only|but) (?:explain|tell|show|answer|reply|describe|list|plan|look|give|analy[sz]e|review|discuss))\b"
    # These bound the present request: the next one will ask for a change again.
    rf"|{_DONT} (?:(?:touch|modify|edit|change|alter|do|write|make|add|implement|update|create) (?:or \w+ )?"
    r"(?:anything(?: else)?|(?:any |the (?=code))?(?:code|files?|thing))(?:$|[,;]| just| only| wait)"
    r"|\w+(?:,| just) |(?:commit|push|merge|run) (?:the|this|these|my) (?:changes?|work|code|fix)\b(?! to| unless))"
)
# An order in these words tells how the program is to look or behave.
_OF_THE_PRODUCT = re.compile(
    r"\b(?:hover\w*|click(?:s|ed|ing)?|scroll\w*|on (?:the )?screen|animations?|(?:if|when) (?:the |a )?users?|\d+px)\b"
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
_CALLED_A_RULE = re.compile(f"{LEAD_IN}{_DECLARED[0]}")
_FOR_A_WHILE = re.compile(
    r"\b(?:(?:this|the|our) (?:session|chat|conversation|task|pr|branch|change|fix|ticket)|today|for now|yet|until)\b"
)
_BARE_DONT = re.compile(
    rf"{LEAD_IN}(?:{_DONT}|(?:can|could) you (?:please )?not) (?:commit|push|merge|stash|deploy|rebase|run|ask)\b"
    r"(?! (?:the )?\S*[./`]| secrets)"
)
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
        at = _rule_start(prompt[sentence.start : sentence.end], sentence.voice)
        start = None if at is None else sentence.start + at
        if at is not None and _POINTS_BACK.match(text, at):
            # "Never edit it" is worth keeping only with the words that say what "it" is.
            adjoins = free and prompt[free.end : sentence.start] == " "
            start = sentence.start if at else free.start if free and adjoins else None
            if not re.search(rf"\b(?:always|never|manually)\b|{_STANDS}", text):
                start = None  # "Draft it, but don't push it" is about one thing, once.
        if start is not None and sentence.end - start <= MAX_RULE_CHARS:
            task = _THEN_A_TASK.match(text, at or 0)
            found[sentence] = (start, sentence.start + task.end() if task else sentence.end)
        free = sentence if start is None else None
    return found


def is_declared(rule: str) -> bool:
    """Whether the user has called it a rule, and not one for this session alone."""
    return bool(_CALLED_A_RULE.match(normal(rule)))


def is_passing(rule: str) -> bool:
    """Whether it may be meant only for the work in hand, however often it is said: "don't push"."""
    text = normal(rule)
    if _FOR_A_WHILE.search(text):
        return True
    return bool(_BARE_DONT.match(text)) and not re.search(rf"{_STANDS}|\b(?:main|master|force|always|never)\b", text)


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


def _rule_start(written: str, voice: Voice) -> int | None:
    text = normal(written)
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
        if _ONE_OFF.search(clause) or _OF_THE_PRODUCT.search(clause):
            continue
        if at == 0 and _IS_HABIT.match(clause):
            return 0
        if at == 0 and text and (lead := _LEAD_IN.match(text)) and is_convention(written, text, lead.end()):
            return 0
        if at and _LEFT_ALONE.match(clause):
            return at
        if at and _IS_PROHIBITION.match(clause):
            before = text[:at]
            if re.match(r"(?:when|whenever|if|while|before|after) (?:you|\w+ing)\b|(?:in|for|under) ", before):
                return 0  # The condition is part of the rule.
            # "They fail and never run" continues a description. A comma or a colon starts afresh.
            if (
                before.endswith((" and ", " but "))
                and not re.search(r"[,;] \w+ $", before)
                and _REPORTED.search(before)
                and not clause.startswith(("please ", "make sure "))
            ):
                continue
            return at
    return None


def _quotes_marker(text: str) -> bool:
    return bool(re.search(rf"[\"'“`](?:{_LASTING})", text))
