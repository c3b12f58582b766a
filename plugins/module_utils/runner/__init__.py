"""Running workloads on a host, detached from the connection that asked for them."""
