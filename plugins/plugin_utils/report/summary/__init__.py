"""Each pool's answer in brief. It only rewords what the gate, the count of hosts and the exposure have found."""
