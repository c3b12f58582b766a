"""The records that a host sends to the controller. They are plain JSON, and run folders store them.

Python 3.9 cannot mark one key as optional. So a record's private base has the keys that are always there, and the
record adds those that may be absent. Often a key is absent only in what the first release stored.

Host code imports these files only under TYPE_CHECKING, which saves time on a slow host.
"""
