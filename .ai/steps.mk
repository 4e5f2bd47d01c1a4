# guard's stages: `make plan TASK="what to do"`, then follow each printed next command.
# Each exists as ai-STAGE, and as STAGE unless one of the project's Makefiles has that target.
GUARD_STEPS ?= guard-steps

_guard_goal := $(.DEFAULT_GOAL)
_guard_stages := task plan approve implement capture-diff review fix test report status run \
  done abandon choose queue work
_guard_prefixed := $(addprefix ai-,$(_guard_stages))

# What a person types stays text: Make never expands it, and it reaches Python through the environment.
define _guard_pass
ifneq ($$(filter command environment,$$(origin $1)),)
override $1 := $$(value $1)
export GUARD_MAKE_$1 := $$($1)
endif
endef
# An awk program that prints the targets of each rule, a variable among them as @NAME. It joins continued lines,
# and skips recipes, comments (\043), assignments, indented text in a `define`, and a colon within parentheses.
_guard_targets = { row = row $$0 } sub(/\\\r?$$/, " ", row) { next } \
  /^ *define / { text = 1 } /^ *endef/ { text = 0 } text && /^ / { row = "" } \
  { gsub(/[$$][(][^():]*:[^()]*[)]/, "-", row) } \
  row ~ /^[^\t\043=:][^\043=:]*::?([^=:]|$$)/ && row !~ /^[^:]*[$$][({][^)}:]*:/ \
  { sub(/:.*/, "", row); gsub(/[$$][({]/, "@", row); gsub(/[)}]|[^\t -~]/, "", row); print row } { row = "" }
ifneq ($(filter $(_guard_stages) $(_guard_prefixed),$(MAKECMDGOALS)),)
$(foreach name,TASK GOAL RISK FILES FEEDBACK LANE WORKTREE ATTEMPTS JOBS ONCE,$(eval $(call _guard_pass,$(name))))
_guard_own := $(shell awk '$(_guard_targets)' /dev/null $(filter-out $(lastword $(MAKEFILE_LIST)),$(MAKEFILE_LIST)))
_guard_own += $(foreach name,$(patsubst @%,%,$(filter @%,$(_guard_own))),$($(name)))
export GUARD_MAKE_TAKEN := $(filter $(_guard_stages),$(_guard_own))
_guard_free := $(filter-out $(GUARD_MAKE_TAKEN),$(filter $(_guard_stages),$(MAKECMDGOALS)))
endif

.PHONY: $(_guard_prefixed) $(_guard_free)
$(_guard_prefixed): ; @$(GUARD_STEPS) $(@:ai-%=%)
$(_guard_free): ; @$(GUARD_STEPS) $@
# Keeps a project's catch-all rule from being run to remake this file.
$(lastword $(MAKEFILE_LIST)): ;

.DEFAULT_GOAL := $(_guard_goal)
