"""A BMC for a guest: Redfish over TLS on loopback, whose settings, versions and power switch are the guest's."""
