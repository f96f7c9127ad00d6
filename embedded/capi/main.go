// Command capi runs Cluster API's controllers, or installs a Helm chart, for capo-boot.
package main

import (
	"fmt"
	"os"

	"capo-boot/embedded/capi/helm"
	"capo-boot/embedded/capi/managers"
	"capo-boot/embedded/host/manager"
)

func main() {
	var err error
	switch {
	case len(os.Args) == 2 && os.Args[1] == "run":
		err = manager.Run(managers.Providers)
	case len(os.Args) == 2 && os.Args[1] == "helm":
		err = helm.Run()
	default:
		fmt.Fprintln(os.Stderr, "usage: capi run|helm")
		os.Exit(2)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "capi:", err)
		os.Exit(1)
	}
}
