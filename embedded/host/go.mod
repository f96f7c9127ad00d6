// Both programs import this module, each with its own controller-runtime. So it requires
// nothing itself, and is built, vetted and tested through them.
module capo-boot/embedded/host

go 1.26.0
