package manager

import (
	"context"
	"net"
	"os"
)

// useParentsNameServer sends every lookup to the server that the parent names, if it names one.
func useParentsNameServer() {
	address := os.Getenv("CAPO_BOOT_NAME_SERVER")
	if address == "" {
		return
	}
	dial := func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "udp", address)
	}
	net.DefaultResolver = &net.Resolver{PreferGo: true, Dial: dial}
}
