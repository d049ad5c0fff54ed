"""Every kind of model on the same held-out sites, and which one to use."""
