// Runs inside Claude Code. It only sifts: a text that may hold a secret goes to guard's own masker.
const COMMAND = __COMMAND__
const WITHHELD = 'guard could not mask this text, so it is withheld. A person runs `guard doctor`.'
let home, sieve, stamp, refreshing

async function guard($, request) {
  const cwd = await $.session.cwd()
  home ??= cwd
  const done = await $.process.run(COMMAND, { stdin: JSON.stringify({ ...request, folders: [cwd, home] }) })
  if (done.exitCode || done.isStdoutTruncated) throw new Error(done.stderr)
  return JSON.parse(done.stdout)
}

async function stampOf($, path) {
  const file = await $.fs.stat(path).catch(() => null)
  if (file?.kind === 'dir') return (await $.fs.list(path)).map(entry => entry.name)
  return file && [file.mtimeMs, file.size]
}

const stampAll = async $ => JSON.stringify(await Promise.all(sieve.sources.map(path => stampOf($, path))))

// Python starts again when a secret file has changed, or the session has left the project.
async function refresh($) {
  const cwd = await $.session.cwd()
  if (sieve && `${cwd}/`.startsWith(`${sieve.root}/`) && stamp === (await stampAll($))) return
  const found = await guard($, {})
  sieve = { ...found, pieces: new Set(found.pieces), shapes: found.shapes.map(each => new RegExp(...each)) }
  stamp = await stampAll($)
}

function mayHoldSecret(text) {
  if (sieve.values.some(value => text.includes(value))) return true
  if (sieve.shapes.some(shape => shape.test(text))) return true
  for (let at = 0; sieve.pieces.size && at + sieve.piece <= text.length; at++) {
    if (sieve.pieces.has(text.slice(at, at + sieve.piece))) return true
  }
  return false
}

async function mask($, text) {
  // Texts that come together wait for one refresh.
  await (refreshing ??= refresh($).finally(() => (refreshing = undefined)))
  return mayHoldSecret(text) ? (await guard($, { text })).text : text
}

async function rewrite($, content) {
  if (typeof content === 'string') return mask($, content).catch(() => WITHHELD)
  const blocks = []
  for (const block of content) {
    const field = { text: 'text', tool_result: 'content' }[block.type]
    blocks.push(field && block[field] ? { ...block, [field]: await rewrite($, block[field]) } : block)
  }
  return blocks
}

export function register(on) {
  on('session.append', async ($, e, next) => {
    if (e.door === 'response') return next(e)
    const content = await rewrite($, e.message.content)
    if (sieve) await $.env.set('GUARD_MASKED', '1')
    return next({ ...e, message: { ...e.message, content } })
  }).catch(($, e, next) => {
    const withheld = block => (block.type === 'tool_result' ? { ...block, content: WITHHELD } : block)
    if (next.called || e.door !== 'tool-result') return next(e)
    return next({ ...e, message: { ...e.message, content: e.message.content.map(withheld) } })
  })

  on('prompt.attachment', async ($, e, next) => {
    const answer = await next(e)
    return answer.text ? { ...answer, text: await rewrite($, answer.text) } : answer
  }).catch(() => ({ text: WITHHELD }))
}
