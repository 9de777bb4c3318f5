"""Plays scripted stories through the real coding agents, offline, and checks what Sightline makes of them."""
