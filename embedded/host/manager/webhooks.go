package manager

import (
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/webhook"
)

const headerTimeout = 30 * time.Second

// webhookServer listens on a port that the system chose, which the stock server cannot do.
type webhookServer struct {
	webhook.Server
	listener net.Listener
}

// listenForWebhooks serves the certificate that holds the name that a client asks for.
func listenForWebhooks(certificates []tls.Certificate) (*webhookServer, error) {
	listener, err := tls.Listen("tcp", "127.0.0.1:0", &tls.Config{
		Certificates: certificates,
		NextProtos:   []string{"h2", "http/1.1"},
	})
	if err != nil {
		return nil, err
	}
	return &webhookServer{Server: webhook.NewServer(webhook.Options{}), listener: listener}, nil
}

func (s *webhookServer) Start(ctx context.Context) error {
	server := &http.Server{Handler: s.WebhookMux(), ReadHeaderTimeout: headerTimeout}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	if err := server.Serve(s.listener); ctx.Err() == nil {
		return err
	}
	return nil
}
