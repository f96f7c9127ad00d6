package helm

import (
	"bytes"

	"helm.sh/helm/v4/pkg/postrenderer"

	"capo-boot/embedded/host/parent"
)

// parentsEdits has the parent fit the rendered objects to its site.
type parentsEdits struct{}

func (parentsEdits) Run(rendered *bytes.Buffer) (*bytes.Buffer, error) {
	var edited string
	err := parent.Ask(map[string]string{"rendered": rendered.String()}, &edited)
	return bytes.NewBufferString(edited), err
}

func (r request) postRenderer() postrenderer.PostRenderer {
	if r.Edits == "" {
		return nil
	}
	return parentsEdits{}
}
