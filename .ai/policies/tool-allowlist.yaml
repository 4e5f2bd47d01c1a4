# yaml-language-server: $schema=../schemas/tool-allowlist.schema.json
# Command prefixes, matched after wrappers such as `env`, `sudo` and `bash -c` are removed.
version: 1

# Refused to agents, for example: [terraform apply, kubectl delete]
deny: []

# Let through although guard would refuse what they do. `deny` wins.
allow: []
