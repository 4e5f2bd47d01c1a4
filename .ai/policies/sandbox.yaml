# yaml-language-server: $schema=../schemas/sandbox.schema.json
# What the stages' agents and checks may reach, beyond the work tree, temporary folders and tool caches.
version: 1

read: [] # credentials that they need, for example: [~/.npmrc]
write: [] # for example: [~/.android]
variables: [] # credentials that they need, for example: [NPM_TOKEN]

# false runs routing.yaml's `worktree_setup` unconfined. For one check, write `Sandbox: off` under its heading.
worktree_setup: true
