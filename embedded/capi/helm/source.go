package helm

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"strings"

	"helm.sh/helm/v4/pkg/action"
	"helm.sh/helm/v4/pkg/chart"
	chartv2 "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"helm.sh/helm/v4/pkg/cli"
	"helm.sh/helm/v4/pkg/helmpath"
	"helm.sh/helm/v4/pkg/registry"
	"oras.land/oras-go/v2/registry/remote/auth"
)

// source says where a chart is. With no repository, its name is a directory or an archive.
type source struct {
	Repository string `json:"repository"`
	Name       string `json:"name"`
	Version    string `json:"version"`
	CAFile     string `json:"caFile"`
	PlainHTTP  bool   `json:"plainHttp"`
}

// fetch returns the chart's path, after downloading it into Helm's cache if it is remote.
func (s source) fetch() (string, error) {
	if s.Repository == "" {
		return s.Name, nil
	}
	address, err := url.Parse(s.Repository)
	if err != nil {
		return "", errors.New("the chart's repository is not a URL")
	}
	path, err := s.download()
	if err != nil && address.User != nil {
		// Helm quotes URLs whole, as given or as it normalises them.
		return "", errors.New(userInfo.ReplaceAllString(err.Error(), "://"))
	}
	return path, err
}

var userInfo = regexp.MustCompile(`://[^/\s]*@`)

func (s source) download() (string, error) {
	client, err := s.registryClient()
	if err != nil {
		return "", err
	}
	// Only an action can give a registry client to the options that locate a chart.
	locator := action.NewInstall(action.NewConfiguration())
	locator.SetRegistryClient(client)
	locator.Version = s.Version
	locator.CaFile = s.CAFile
	locator.PlainHTTP = s.PlainHTTP
	name := s.Name
	if registry.IsOCI(s.Repository) {
		name = strings.TrimRight(s.Repository, "/") + "/" + s.Name
	} else {
		locator.RepoURL = s.Repository
	}
	return locator.LocateChart(name, &cli.EnvSettings{
		PluginsDirectory: helmpath.DataPath("plugins"),
		RepositoryConfig: helmpath.ConfigPath("repositories.yaml"),
		RepositoryCache:  helmpath.CachePath("repository"),
		ContentCache:     helmpath.CachePath("content"),
	})
}

// registryClient pulls anonymously, so it runs none of Docker's credential helpers.
func (s source) registryClient() (*registry.Client, error) {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	if s.CAFile != "" {
		certificates, err := os.ReadFile(s.CAFile)
		if err != nil {
			return nil, err
		}
		roots := x509.NewCertPool()
		if !roots.AppendCertsFromPEM(certificates) {
			return nil, fmt.Errorf("%s holds no PEM certificate", s.CAFile)
		}
		transport.TLSClientConfig = &tls.Config{RootCAs: roots}
	}
	client := &http.Client{Transport: transport}
	options := []registry.ClientOption{
		registry.ClientOptHTTPClient(client),
		registry.ClientOptAuthorizer(auth.Client{Client: client, Cache: auth.NewCache()}),
	}
	if s.PlainHTTP {
		options = append(options, registry.ClientOptPlainHTTP())
	}
	return registry.NewClient(options...)
}

// load reads a chart, and refuses it where Helm's command line would.
func load(path string) (*chartv2.Chart, error) {
	loaded, err := loader.Load(path)
	if err != nil {
		return nil, err
	}
	if loaded.Metadata.Type == "library" {
		return nil, fmt.Errorf("%s is a library chart, which cannot be installed", loaded.Name())
	}
	var dependencies []chart.Dependency
	for _, dependency := range loaded.Metadata.Dependencies {
		dependencies = append(dependencies, dependency)
	}
	if err := action.CheckDependencies(loaded, dependencies); err != nil {
		return nil, fmt.Errorf("the dependencies of %s: %w", loaded.Name(), err)
	}
	return loaded, nil
}
