"""The review app: a store in the browser, served to this machine only."""
