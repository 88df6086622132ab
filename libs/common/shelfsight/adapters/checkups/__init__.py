"""What `shelfsight doctor` asks of a server that its port does not."""
