"""The wrong rows themselves, for `reportgen errors`. No audit imports this package."""
