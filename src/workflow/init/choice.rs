//! The questions of `init`, and their defaults.

use config::starter::{Balancer, Machines, Reference, Starter};
use openstack::offer::{Flavor, Image, Named, Quota};

use super::interview::{Interview, Question};
use super::{Interviewer, Offer};
use crate::Error;
use crate::check::{KUBEADM_MINIMUM, labelled};

/// What leaves a node room for images and pods: cores, MiB of RAM and GiB of disk.
const COMFORTABLE: (u64, u64, u64) = (2, 4096, 20);
const ROOT_VOLUME_GIB: u64 = 40;
/// Control planes and workers. The first that the quota allows is the default.
const SIZES: [(u64, u64); 5] = [(3, 2), (3, 1), (1, 2), (1, 1), (1, 0)];
const NO_KEY_PAIR: &str = "none";

/// What the flags say.
#[derive(Default)]
pub struct Wishes {
    pub image: Option<String>,
    pub kubernetes_version: Option<String>,
    pub control_plane_flavor: Option<String>,
    pub worker_flavor: Option<String>,
    pub control_planes: Option<u64>,
    pub workers: Option<u64>,
    pub key_pair: Option<String>,
    pub external_network: Option<String>,
}

impl Offer {
    /// Blocks while it asks. With nobody to ask, it takes the defaults.
    pub fn decide(
        &self,
        wishes: &Wishes,
        interviewer: Option<&dyn Interviewer>,
    ) -> Result<Starter, Error> {
        let mut interview = Interview {
            interviewer,
            unsettled: Vec::new(),
        };
        match self.settle(wishes, &mut interview)? {
            Some(starter) => Ok(starter),
            None => Err(interview.failure()),
        }
    }

    fn settle(&self, wishes: &Wishes, interview: &mut Interview) -> Result<Option<Starter>, Error> {
        let image = interview.choose(&self.image(), wishes.image.as_deref())?;
        let told = image.and_then(Image::kubernetes_version);
        let told = told.and_then(|(minor, patch)| Some(format!("1.{minor}.{}", patch?)));
        let version = match wishes.kubernetes_version.clone().or(told) {
            None if image.is_none() => None,
            given => {
                let topic = ("image's Kubernetes version", "--kubernetes-version");
                interview.ask(topic, given, None, objection_to_version)?
            }
        };
        let question = self.flavor(image, true);
        let control_plane = interview.choose(&question, wishes.control_plane_flavor.as_deref())?;
        let worker =
            interview.choose(&self.flavor(image, false), wishes.worker_flavor.as_deref())?;
        let counts = self.counts(wishes, control_plane.zip(worker), interview)?;

        let no_key_pair = NO_KEY_PAIR.to_owned();
        let key_pair =
            interview.choose(&self.key_pair(&no_key_pair), wishes.key_pair.as_deref())?;
        let network = interview.choose(&self.network(), wishes.external_network.as_deref())?;

        let starter = || {
            let (image, Named { id, name }, counts) = (image?, network?.clone(), counts?);
            let namesakes = self.image_names.iter().filter(|name| **name == image.name);
            let subnets = self.subnets.iter().filter(|it| it.network_id == id);
            Some(Starter {
                project: self.identity.project_name.clone(),
                region: self.identity.region.clone(),
                kubernetes_version: version?.trim_start_matches('v').to_owned(),
                image: Reference {
                    id: image.id.clone(),
                    name: image.name.clone(),
                },
                is_image_name_unique: namesakes.count() == 1,
                key_pair: Some(key_pair?.clone()).filter(|name| name != NO_KEY_PAIR),
                balancer: self.balancer,
                control_plane: self.machines(control_plane?, counts.0, image),
                workers: self.machines(worker?, counts.1, image),
                ranges_in_use: subnets.map(|it| it.cidr).chain(self.keystone).collect(),
                external_network: Reference { id, name },
            })
        };
        Ok(starter())
    }

    fn image(&self) -> Question<'_, Image> {
        let newest = self.images.first().and_then(Image::kubernetes_version);
        Question {
            topic: "image",
            flag: "--image",
            options: self.images.iter().collect(),
            label: |image| format!("{} ({})", image.name, image.id),
            is_meant: |image, given| image.name == given || image.id == given,
            default: newest.map(|_| 0),
        }
    }

    fn flavor(&self, image: Option<&Image>, is_control_plane: bool) -> Question<'_, Flavor> {
        let (topic, flag, (cores, ram)) = match is_control_plane {
            true => (
                "control plane's flavor",
                "--control-plane-flavor",
                KUBEADM_MINIMUM,
            ),
            false => ("workers' flavor", "--worker-flavor", (0, 0)),
        };
        let ram = ram.max(image.map_or(0, Image::min_ram_mib));
        let disk = image.map_or(0, Image::min_disk_gib).max(1);
        let would_do = |it: &&Flavor| {
            it.vcpus >= cores && it.ram_mib >= ram && (it.disk_gib >= disk || self.has_volumes)
        };
        let options = Vec::from_iter(self.flavors.iter().filter(would_do));
        let (cores, ram, room) = COMFORTABLE;
        let first_with = |disk: u64| {
            let mut options = options.iter();
            options.position(|it| it.vcpus >= cores && it.ram_mib >= ram && it.disk_gib >= disk)
        };
        let largest = options.len().checked_sub(1);
        Question {
            topic,
            flag,
            default: first_with(room.max(disk)).or(first_with(0)).or(largest),
            options,
            label: Flavor::to_string,
            is_meant: |flavor, given| flavor.name == given || flavor.id == given,
        }
    }

    fn key_pair<'a>(&'a self, none: &'a String) -> Question<'a, String> {
        let named = Vec::from_iter(self.key_pairs.iter().filter(|it| *it != none));
        Question {
            topic: "key pair",
            flag: "--key-pair",
            // Of several, none is the user's more than another.
            default: Some(if named.len() == 1 { 0 } else { named.len() }),
            options: named.into_iter().chain([none]).collect(),
            label: String::clone,
            is_meant: |name, given| name == given,
        }
    }

    fn network(&self) -> Question<'_, Named> {
        Question {
            topic: "external network",
            flag: "--external-network",
            options: self.external_networks.iter().collect(),
            label: labelled,
            is_meant: |network, given| network.name == given || network.id == given,
            default: None,
        }
    }

    /// How many control planes and workers.
    fn counts(
        &self,
        wishes: &Wishes,
        flavors: Option<(&Flavor, &Flavor)>,
        interview: &mut Interview,
    ) -> Result<Option<(u64, u64)>, Error> {
        let default = |control_planes: Option<u64>| {
            let lone = (self.balancer == Balancer::None).then_some(1);
            let sizes = SIZES.map(|size| {
                (
                    control_planes.or(lone).unwrap_or(size.0),
                    wishes.workers.unwrap_or(size.1),
                )
            });
            let [.., smallest] = sizes;
            let fits = |size: &(u64, u64)| flavors.is_none_or(|it| self.has_quota(*size, it));
            sizes.into_iter().find(fits).unwrap_or(smallest)
        };
        let mut ask = |topic, given: Option<u64>, default: u64, objection| {
            let (given, default) = (given.map(|it| it.to_string()), default.to_string());
            let answer = interview.ask(topic, given, Some(default), objection)?;
            Ok::<_, Error>(answer.and_then(|answer| answer.parse::<u64>().ok()))
        };
        let odd: fn(&str) -> _ = |text| {
            let is_odd = text.parse::<u16>().is_ok_and(|count| count % 2 == 1);
            (!is_odd).then_some("must be an odd number, for etcd's quorum")
        };
        let topic = ("number of control-plane machines", "--control-planes");
        let control_planes = ask(topic, wishes.control_planes, default(None).0, odd)?;
        let any = |text: &str| {
            text.parse::<u16>()
                .err()
                .map(|_| "must be a number, up to 65535")
        };
        let topic = ("number of workers", "--workers");
        let workers = ask(topic, wishes.workers, default(control_planes).1, any)?;
        Ok(control_planes.zip(workers))
    }

    fn has_quota(&self, counts: (u64, u64), (control_plane, worker): (&Flavor, &Flavor)) -> bool {
        let needs = [
            ("instances", 1, 1),
            ("cores", control_plane.vcpus, worker.vcpus),
            ("ram", control_plane.ram_mib, worker.ram_mib),
        ];
        needs.into_iter().all(|(name, first, second)| {
            let needed =
                (counts.0.saturating_mul(first)).saturating_add(counts.1.saturating_mul(second));
            let has_room = |quota: &Quota| quota.has_room_for(needed);
            self.quotas.get(name).is_none_or(has_room)
        })
    }

    fn machines(&self, flavor: &Flavor, count: u64, image: &Image) -> Machines {
        let least = image.min_disk_gib();
        let needs_volume = self.has_volumes && flavor.disk_gib < least.max(COMFORTABLE.2);
        Machines {
            flavor: flavor.name.clone(),
            count,
            root_volume_gib: needs_volume.then_some(least.max(ROOT_VOLUME_GIB)),
        }
    }
}

fn objection_to_version(text: &str) -> Option<&'static str> {
    let version = text.trim_start_matches('v').parse::<semver::Version>();
    version.err().map(|_| "must be a version such as 1.34.3")
}
