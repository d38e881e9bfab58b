- id: terra-mem-check
  name: terra-mem check
  description: Validate .memory/, scan it for secrets, and vet its procedures. Runs none of them.
  entry: terra-mem check
  language: python
  pass_filenames: false
  files: (^|/)(\.memory|\.claude/skills|\.agents/skills)/
