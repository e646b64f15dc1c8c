import type { Register } from 'claude-code'

const COMMANDS = {
  setup: 'Install or upgrade Context Graph',
  status: 'What matters now in each session',
  why: 'What was said to the agent, and the evidence',
  wrong: 'The last nudge, hint or stop was wrong',
  rules: 'List your rules, or add, drop, harden or try one',
  recall: 'Search the past sessions of this repository',
}
const PATIENCE_MS = 600_000 // For a first install.

// The words go to the program as arguments, and no shell reads them.
const wordsOf = (text: string) => [...text.matchAll(/"([^"]*)"|\S+/g)].map(found => found[1] ?? found[0])

async function run($: any, event: any) {
  const script = [`${$.plugin.root}/run.sh`, await $.session.id(), event.command.replace('cg-', '')]
  const done = await $.process.run(['/bin/sh', ...script, ...wordsOf(event.args ?? '')], { timeoutMs: PATIENCE_MS })
  return { text: done.stdout.trimEnd(), isTextDisplayOnly: true }
}

export const register: Register = on => {
  on('session.start', async ($, event, next) => {
    for (const [name, description] of Object.entries(COMMANDS)) {
      await $.command.register({ name: `cg-${name}`, description })
    }
    return next(event)
  })
  on('command.run', { command: 'cg-setup' }, run)
  on('command.run', { command: 'cg-status' }, run)
  on('command.run', { command: 'cg-why' }, run)
  on('command.run', { command: 'cg-wrong' }, run)
  on('command.run', { command: 'cg-rules' }, run)
  on('command.run', { command: 'cg-recall' }, run)
}
