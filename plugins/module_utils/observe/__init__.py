"""What a host says about itself. Reading only."""
