//! What a plan asks of the cloud, each demand with the file and key that makes it.
