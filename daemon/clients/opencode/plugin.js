// Context Graph in OpenCode: turns what a plugin sees into hook payloads, and hands on the answers.
// It judges nothing. Only a denial is ever thrown, and on any fault or delay the client goes on.
import { spawn } from "node:child_process"
import { existsSync } from "node:fs"
import { isMainThread } from "node:worker_threads"

const MARK = "[context-graph]"
const PATIENCE = 8000 // Milliseconds for which the client may be kept waiting, whatever is queued.
const MAX_ENTRIES = 500
const attended = !isMainThread // Only the terminal interface runs its plugins in a worker.
const fleeting = !attended && process.argv.includes("run") // It exits as soon as the turn has ended.
const served = new WeakSet()

function keep(map, key, value) {
  map.delete(key)
  map.set(key, value)
  if (map.size > MAX_ENTRIES) map.delete(map.keys().next().value)
  return value
}

function patiently(work) {
  return (...given) =>
    new Promise((resolve) => {
      const timer = setTimeout(resolve, PATIENCE)
      work(...given).then(resolve, () => resolve()).finally(() => clearTimeout(timer))
    })
}

// What the hook printed, or nothing if it failed.
function run({ command, timeout }, payload) {
  return new Promise((resolve) => {
    const child = spawn("/bin/sh", ["-c", command], { timeout: timeout * 1000, killSignal: "SIGKILL" })
    let [output, errors] = ["", ""]
    child.stdout.setEncoding("utf8").on("data", (text) => (output += text))
    child.stderr.setEncoding("utf8").on("data", (text) => (errors += text))
    child.on("error", () => resolve("{}"))
    child.on("exit", (_, signal) => signal && resolve("{}"))
    child.on("close", (code) => {
      const isForTheUser = code === 2 || errors.startsWith("context-graph: ")
      resolve(code === 0 ? output : JSON.stringify({ systemMessage: isForTheUser && errors }))
    })
    child.stdin.on("error", () => {}).end(JSON.stringify(payload))
  }).then(JSON.parse).then(Object).catch(() => ({}))
}

export function connect({ client, directory }, { guarded, hooks, server }) {
  if (served.has(client)) return {} // It is installed in two places.
  served.add(client)
  const loaded = Date.now()
  const begun = new Map()
  const agents = new Map() // By the id of the client's session. A subagent has one of its own.

  function tell(message) {
    if (!attended) return console.error(message)
    client.tui.showToast({ body: { message, variant: "warning", duration: 15000 } }).catch(() => {})
  }

  async function ask(agent, name, fields) {
    const whose = { session_id: agent.main.id, cwd: directory, agent_id: agent === agent.main ? "" : agent.id }
    const answer = await run(hooks[name], { ...whose, hook_event_name: name, attended, ...fields })
    if (answer.systemMessage) tell(answer.systemMessage)
    const context = answer.hookSpecificOutput?.additionalContext
    if (context) agent.unsaid = [...agent.unsaid.slice(-4), context]
    return answer
  }

  // A session's events reach the daemon in order.
  function send(agent, name, fields) {
    return (agent.main.queue = agent.main.queue.then(() => ask(agent, name, fields)).catch(() => ({})))
  }

  function end(main, reason) {
    for (const [id, agent] of agents) if (agent.main === main) agents.delete(id)
    return send(main, "SessionEnd", { reason })
  }

  async function agentOf(id) {
    const { data } = agents.has(id) ? {} : await client.session.get({ path: { id } })
    const parent = data?.parentID && (await agentOf(data.parentID))
    if (agents.has(id)) return keep(agents, id, agents.get(id))
    const agent = { id, unsaid: [], said: new Map(), calls: new Map(), queue: Promise.resolve() }
    agent.main = parent ? parent.main : agent
    if (!parent) {
      const isNew = data.time.created >= loaded && !begun.has(id)
      keep(begun, id, true)
      // One terminal shows one session, so the user has left those that are at rest.
      const left = [...agents.values()].filter((each) => isNew && attended && each === each.main && !each.turn)
      agent.queue = Promise.all(left.map((each) => end(each, "other")))
      send(agent, "SessionStart", { source: isNew ? "startup" : "resume" })
    }
    return keep(agents, id, agent)
  }

  function onPart(agent, { id, type, text, messageID, tool, callID, state }) {
    if (type === "text" && agent.turn && messageID === agent.turn.answer?.id) agent.turn.text = text
    // An old part is announced again when it is pruned, and the user's own commands have parts too.
    if (!["completed", "error"].includes(state?.status) || !(agent.calls.delete(callID) || agent.calls.delete(id))) return
    const { input, output, error, time, metadata: { exit, answers } = {} } = state
    const ended = { output, error, time, metadata: { exit, answers } }
    send(agent, "PostToolUse", { tool_name: tool, tool_use_id: id, tool_input: input, tool_response: ended })
  }

  async function onIdle(agent) {
    const { answer, text, asked, extended } = agent.turn
    agent.turn = null
    const error = agent.error?.name
    if (agent !== agent.main) return send(agent, "SubagentStop")
    if (error) return error !== "MessageAbortedError" && send(agent, "StopFailure", { error })
    if (!answer?.finish || answer.finish === "tool-calls") return // The user has refused a call.
    const reply = await send(agent, "Stop", { last_assistant_message: text, stop_hook_active: extended || fleeting })
    if (reply.decision !== "block" || agent.turn) return
    const { providerID, modelID, variant = asked.variant } = asked.model
    const parts = [{ type: "text", text: reply.reason }]
    const body = { agent: asked.agent, model: { providerID, modelID }, variant, parts }
    await client.session.promptAsync({ path: { id: agent.id }, body })
  }

  // Our words join a request without being stored, and stay in their place so that the provider's cache holds.
  function addWords(agent, messages) {
    const hasEnded = (part) => ["completed", "error"].includes(part.state?.status)
    const last = messages.at(-1)
    if (agent.unsaid.length && (last.info.role === "user" || last.parts.some(hasEnded))) {
      keep(agent.said, last.info.id, [...(agent.said.get(last.info.id) ?? []), ...agent.unsaid.splice(0)])
    }
    messages.forEach(({ info, parts }, index) => {
      const text = agent.said.get(info.id)?.join("\n\n")
      if (!text) return
      const at = parts.findLastIndex(hasEnded)
      const state = parts[at]?.state
      const key = state?.status === "error" ? "error" : "output"
      const added = state
        ? parts.with(at, { ...parts[at], state: { ...state, [key]: `${state[key]}\n\n${text}` } })
        : [...parts, { id: `${info.id}-context`, sessionID: agent.id, messageID: info.id, type: "text", text, synthetic: true }]
      messages[index] = { info, parts: added }
    })
  }

  const judge = patiently(async ({ tool, sessionID, callID }, { args }) => {
    const agent = await agentOf(sessionID)
    keep(agent.calls, callID, true)
    if (!tool.match(guarded)) return
    await agent.main.queue
    const said = (await ask(agent, "PreToolUse", { tool_name: tool, tool_input: args })).hookSpecificOutput
    return said?.permissionDecision === "deny" && said.permissionDecisionReason
  })

  const watchers = {
    async config(config) {
      if (server && existsSync(server.command[0])) config.mcp = { "context-graph": server, ...config.mcp }
    },
    async "command.execute.before"({ sessionID, command, arguments: rest }) {
      const agent = await agentOf(sessionID)
      agent.typed = `/${command} ${rest}`.trim() // The message will hold the command's template instead.
    },
    async "chat.message"({ sessionID }, { message, parts }) {
      const agent = await agentOf(sessionID)
      const texts = parts.filter((part) => part.type === "text" && !part.synthetic && !part.ignored)
      const prompt = agent.typed ?? texts.map((part) => part.text).join("\n")
      const extended = prompt.startsWith(MARK)
      Object.assign(agent, { turn: { asked: message, extended }, typed: null, error: null })
      if (prompt && !extended) await send(agent, agent === agent.main ? "UserPromptSubmit" : "SubagentStart", { prompt })
    },
    async "experimental.session.compacting"({ sessionID }) {
      const agent = await agentOf(sessionID)
      agent.compacting = true
      if (agent === agent.main) await send(agent, "PreCompact")
    },
    async "experimental.chat.messages.transform"(_, { messages }) {
      const agent = agents.get(messages.at(-1).info.sessionID)
      if (agent.compacting) return void (agent.compacting = false) // This request is for the summary.
      await agent.main.queue
      addWords(agent, messages)
    },
    async event({ event: { type, properties } }) {
      const { sessionID, info, part, error } = properties
      const agent = agents.get(sessionID)
      if (!agent) return
      if (type === "message.part.updated") onPart(agent, part)
      else if (type === "session.error") agent.error = error
      else if (type === "session.idle" && agent.turn) await onIdle(agent)
      else if (type === "session.deleted" && agent === agent.main) end(agent, "other")
      else if (type === "session.compacted") {
        Object.assign(agent, { compacting: false, error: null })
        if (agent === agent.main) send(agent, "SessionStart", { source: "compact" })
      } else if (type === "message.updated" && agent.turn && info.role === "assistant" && !info.summary) {
        if (info.id !== agent.turn.answer?.id) agent.turn.text = ""
        agent.turn.answer = info
      }
    },
    async dispose() {
      await Promise.all([...agents.values()].filter((each) => each === each.main).map((each) => end(each, "other")))
    },
  }
  return {
    ...Object.fromEntries(Object.entries(watchers).map(([name, work]) => [name, patiently(work)])),
    async "tool.execute.before"(call, given) {
      const reason = await judge(call, given)
      if (reason) throw new Error(reason)
    },
  }
}
