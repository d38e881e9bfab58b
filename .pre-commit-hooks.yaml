- id: terra-mem-check
  name: terra-mem check
  description: Validate .memory/, scan it for secrets, and vet its procedures. Runs none of them.
  entry: terra-mem check
  language: python
  pass_filenames: false
  files: (^|/)(\.memory|\.claude/skills|\.agents/skills)/
- id: terra-mem-rules
  name: terra-mem rules
  description: Hold the staged changes against the team's rules.
  entry: terra-mem check --staged
  language: python
  pass_filenames: false
  always_run: true
  stages: [pre-commit]
