package openstack

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
)

func configFolders(getenv func(string) string) []string {
	var folders []string
	under := func(root string, parts ...string) {
		if root != "" {
			folders = append(folders, filepath.Join(root, filepath.Join(parts...)))
		}
	}
	under(getenv("XDG_CONFIG_HOME"), "openstack")
	under(getenv("HOME"), "Library", "Application Support", "openstack")
	under(getenv("LOCALAPPDATA"), "OpenStack", "openstack")
	under(homeFolder(getenv), ".config", "openstack")
	return append(folders, "/etc/openstack")
}

func homeFolder(getenv func(string) string) string {
	return cmp.Or(getenv("HOME"), getenv("USERPROFILE"))
}

// cloudsFile is "" when there is none. A file that the user names is never passed over for another.
func cloudsFile(getenv func(string) string) string {
	if path := getenv("OS_CLIENT_CONFIG_FILE"); path != "" {
		return path
	}
	return firstFile("clouds", append([]string{"."}, configFolders(getenv)...))
}

// companionFile finds secure.yaml or clouds-public.yaml: in the working folder if clouds.yaml is, and otherwise outside it.
func companionFile(clouds, stem, named string, getenv func(string) string) string {
	isolated := inWorkingFolder(clouds)
	if named != "" && inWorkingFolder(named) == isolated {
		return named
	}
	folders := append([]string{filepath.Dir(clouds)}, configFolders(getenv)...)
	return firstFile(stem, slices.DeleteFunc(folders, func(folder string) bool { return isWorkingFolder(folder) != isolated }))
}

func firstFile(stem string, folders []string) string {
	for _, folder := range folders {
		for _, extension := range []string{".yaml", ".yml", ".json"} {
			path := filepath.Join(folder, stem+extension)
			if _, err := os.Stat(path); err == nil {
				return path
			}
		}
	}
	return ""
}

func inWorkingFolder(path string) bool { return isWorkingFolder(filepath.Dir(path)) }

func isWorkingFolder(folder string) bool {
	here, errHere := os.Stat(".")
	there, errThere := os.Stat(folder)
	return errHere == nil && errThere == nil && os.SameFile(here, there)
}
