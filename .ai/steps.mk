# guard's stages: `make plan TASK="what to do"`, then follow each printed next command.
# Each exists as ai-STAGE, and as STAGE unless one of the project's Makefiles has that target.
GUARD_STEPS ?= guard-steps

_guard_goal := $(.DEFAULT_GOAL)
_guard_stages := task plan approve implement capture-diff review fix test report status run \
  done abandon choose queue work
_guard_prefixed := $(addprefix ai-,$(_guard_stages))
_guard_variables := TASK GOAL RISK FILES FEEDBACK LANE WORKTREE ATTEMPTS JOBS ONCE FORMAT
# The project's own recipes get these variables as usual. A stage must not hand them on to the project's checks.
# So _guard_unexport, which expands to nothing, unexports them only when a stage's recipe runs.
_guard_unexport = $(foreach name,$(filter $(_guard_variables),$(GUARD_MAKE_TYPED)),$(eval unexport $(name)))
_guard_steps = $(_guard_unexport)GUARD_MAKE_STAGE=$(@:ai-%=%) $(GUARD_STEPS)

# What a person types stays text: Make never expands it, and it reaches Python through the environment.
define _guard_pass
ifneq ($$(filter command environment,$$(origin $1)),)
override $1 := $$(value $1)
export $1
export GUARD_MAKE_$1 := $$($1)
endif
endef
ifneq ($(filter $(_guard_stages) $(_guard_prefixed),$(MAKECMDGOALS)),)
# A Make that another has started inherits that one's variables, which need not be meant for a stage.
export GUARD_MAKE_GOALS := $(if $(filter 0,$(MAKELEVEL)),$(MAKECMDGOALS))
export GUARD_MAKE_TYPED := $(foreach name,$(.VARIABLES),$(if $(filter command,$(origin $(name))),$(name)))
$(foreach name,$(_guard_variables),$(eval $(call _guard_pass,$(name))))

# `review` is written as the pattern `rev%ew`. Make uses a pattern only if the project has no recipe for that
# target, and prefers this one to a bare `%:`. It needs `_guard-review`, which exists only if `review` was typed.
_guard_patterns := t%sk pl%n appr%ve impl%ment capture%diff rev%ew f%x t%st rep%rt st%tus r%n \
  d%ne aband%n ch%ose qu%ue w%rk
.PHONY: $(addprefix _guard-,$(filter $(_guard_stages),$(MAKECMDGOALS)))
# A target with prerequisites and no recipe is the project's too.
_guard_recipe = $(if $(filter-out _guard-$@,$^ $|),,$(_guard_steps) $@)
$(foreach pattern,$(_guard_patterns),$(eval $(pattern): _guard-$(pattern) ; @$$(_guard_recipe)))
endif

ifneq ($(filter help,$(MAKECMDGOALS)),)
h%lp: ; @printf '%s\n' 'Stages: $(strip $(_guard_stages))' 'Variables: $(_guard_variables)' \
  'Start with: make run TASK="what to do". For more: guard STAGE --help'
endif

.PHONY: $(_guard_prefixed)
$(_guard_prefixed): ; @$(_guard_steps) $(@:ai-%=%)
# Keeps a project's catch-all rule from being run to remake this file.
%/steps.mk: ;

# A project's `help` target often searches this list, and expects only its own files there.
MAKEFILE_LIST := $(wildcard $(filter-out %/starter/steps.mk %.ai/steps.mk,$(MAKEFILE_LIST)))
.DEFAULT_GOAL := $(_guard_goal)
