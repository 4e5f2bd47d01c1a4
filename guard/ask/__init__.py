"""Puts a person's decisions to them in the client's own dialog, and tells the agent the rules beforehand."""
