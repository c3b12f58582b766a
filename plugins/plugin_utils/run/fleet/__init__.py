"""What keeps a fleet safe: how many hosts are out of service, jump hosts, and the status of a run."""
