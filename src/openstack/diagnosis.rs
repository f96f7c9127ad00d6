//! What the cloud knows of why a server or load balancer is not working.
