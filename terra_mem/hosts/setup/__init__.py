"""Read and edit a host's settings files, from what its `Host` says. No host is named here.

`targets` says where our hooks, server and skill go, `entries` what they look like, and `parts` and
`edits` how they are added and taken out. `plan` gathers the changes of one command, and `markers`
says who relies on the user's own files. Enter at `installation.read_installation` for what is there
now, and at `hosts.install` or `hosts.user_install` to change it.
"""
