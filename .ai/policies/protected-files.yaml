# yaml-language-server: $schema=../schemas/protected-files.schema.json
# Patterns are those of .gitignore. Quote one that starts with * or !.
version: 1

# These change only with a person's approval (`guard allow PATH`).
# Guard's own files and each agent's hook settings are always protected.
protected:
  - .github/workflows/
  - .gitlab-ci.yml
  - migrations/

# An agent may not read or change these, and nobody may commit them.
secrets:
  - .env
  - .env.*
  - "*.env"
  - .envrc
  - "*.pem"
  - "*.key"
  - "*.p8"
  - "*.p12"
  - "*.pfx"
  - "*.jks"
  - "*.keystore"
  - id_rsa
  - id_ecdsa
  - id_ed25519
  - .netrc
  - .pypirc
  - credentials.json
  - secrets.json
  - secrets.yaml
  - secrets.yml
  - secrets.toml
  - "*.tfstate"
  - "*.tfstate.backup"
  # Templates, and Android's key that everyone has.
  - "!.env*.example"
  - "!.env*.sample"
  - "!.env*.template"
  - "!.env*.dist"
  - "!*example.env"
  - "!*sample.env"
  - "!*template.env"
  - "!debug.keystore"

# Each follows its source into a plan's scope; the reviewer sees its diffstat only.
generated:
  uv.lock: pyproject.toml
  poetry.lock: pyproject.toml
  pdm.lock: pyproject.toml
  Pipfile.lock: Pipfile
  package-lock.json: package.json
  npm-shrinkwrap.json: package.json
  pnpm-lock.yaml: package.json
  yarn.lock: package.json
  bun.lock: package.json
  bun.lockb: package.json
  go.sum: go.mod
  go.work.sum: go.work
  Cargo.lock: Cargo.toml
  Package.resolved: Package.swift
  Podfile.lock: Podfile
  Gemfile.lock: Gemfile
  composer.lock: composer.json

# GitHub logins, such as "dependabot[bot]". Their pull requests need no task and may change protected files.
trusted_authors: []

# SSH public keys. With any listed, approvals, allowances and waivers must be signed by one of them.
approvers: []
