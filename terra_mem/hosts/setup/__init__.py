"""Read and edit a host's settings files, from what its `Host` says. No host is named here.

`targets` says where our hooks, server and skill go, `entries` what they look like, and `parts` and
`edits` how they are added and taken out. Enter at `installation.read_installation` for what is
there now, and at `hosts.install` to change it.
"""
