"""What keeps a fleet safe: who holds a host, who is out of service, the way to a host, and its power switch."""
