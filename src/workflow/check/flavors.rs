//! Each pool's flavor: that it exists, and is large enough for kubeadm and for the image.

use config::demands::{Pool, Role, Wish};
use openstack::offer::{Flavor, Image};

use super::finding::{Findings, nearest};
use super::inspection::{Inspection, Outcome};

/// The cores and MiB below which kubeadm refuses to start a control plane.
pub(crate) const KUBEADM_MINIMUM: (u64, u64) = (2, 1700);

impl Inspection<'_> {
    pub(super) async fn flavors(&self) -> Outcome<&[Flavor]> {
        let flavors = self.flavors.get_or_try_init(|| self.cloud.flavors());
        Ok(flavors.await?)
    }

    /// As CAPO does, takes the first of several with one name.
    pub(super) fn flavor_of<'f>(&self, pool: &Pool, all: &'f [Flavor]) -> Option<&'f Flavor> {
        let wanted = &pool.flavor.as_ref()?.value;
        let by_name = all
            .iter()
            .find(|it| !pool.flavor_is_id && it.name == *wanted);
        let may_be_id = pool.flavor_is_id || self.subject.plan.flavors().contains(wanted);
        by_name.or_else(|| all.iter().find(|it| may_be_id && it.id == *wanted))
    }
}

pub(super) async fn check(inspection: &Inspection<'_>, found: &mut Findings) -> Outcome {
    let (flavors, images) = tokio::join!(inspection.flavors(), inspection.pools_and_images());
    // The check of the images tells why they cannot be seen.
    let images = Vec::from_iter(images.into_iter().flatten().map(|(_, images)| images));
    let flavors = flavors?;
    for (index, pool) in inspection.demands.pools.iter().enumerate() {
        let image = match images.get(index) {
            Some(Some([only])) => Some(only),
            _ => None,
        };
        let before = found.all.len();
        judge(inspection, &Needs { pool, image }, flavors, found);
        for finding in found.all.iter_mut().skip(before) {
            finding.warning_if(inspection.is_complete(pool));
        }
    }
    Ok(())
}

fn judge(inspection: &Inspection, needs: &Needs, flavors: &[Flavor], found: &mut Findings) {
    let Needs { pool, image } = needs;
    if let (Some(volume), Some(image)) = (&pool.root_volume, image)
        && volume.size_gib.value < image.min_disk_gib()
    {
        let (size, least) = (volume.size_gib.value, image.min_disk_gib());
        let problem = format!("a root volume of {size} GiB is too small for its image");
        let finding = found.error(problem).at(&volume.size_gib.place);
        finding.fix(format!("give it at least {least} GiB"));
    }

    let Some(Wish { value, place }) = &pool.flavor else {
        return;
    };
    let mut fitting = Vec::from_iter(flavors.iter().filter(|it| needs.lacks(it).is_empty()));
    fitting.sort_by_key(|flavor| (flavor.vcpus, flavor.ram_mib, flavor.disk_gib));
    let fitting = fitting.into_iter().map(Flavor::to_string);
    let Some(flavor) = inspection.flavor_of(pool, flavors) else {
        let finding = found.error(format!("Nova has no flavor {value:?}"));
        let fix = "name a flavor that `openstack flavor list` shows";
        finding.at(place).offering(nearest(value, fitting)).fix(fix);
        return;
    };
    let lacks = needs.lacks(flavor);
    if !lacks.is_empty() {
        let problem = format!("the flavor {value:?} is too small: {}", lacks.join("; "));
        let finding = found.error(problem).at(place);
        finding.offering(fitting).fix("name a larger flavor");
    } else if flavor.disk_gib == 0 && pool.root_volume.is_none() {
        let key = inspection.key("machineRootVolume.diskSize", "rootVolume.sizeGiB");
        let problem = format!(
            "the flavor {value:?} has no disk, which Nova by default allows only with a root volume"
        );
        found.warning(problem).at(place).fix(format!("set {key}"));
    }
}

struct Needs<'a> {
    pool: &'a Pool,
    image: Option<&'a Image>,
}

impl Needs<'_> {
    fn lacks(&self, flavor: &Flavor) -> Vec<String> {
        let pool = self.pool;
        let by_kubeadm = |preflight: &str, least: u64| {
            let is_ignored = (pool.ignored_errors.iter()).any(|it| it == "all" || it == preflight);
            u64::from(pool.role == Role::ControlPlane && !is_ignored) * least
        };
        let (cores, ram) = KUBEADM_MINIMUM;
        let boots_from_disk = pool.root_volume.is_none() && flavor.disk_gib > 0;
        let on_disk = self.image.filter(|_| boots_from_disk);
        let local_disks = pool.local_disks.iter().map(|size| size.value);
        let (by_image, ephemeral) = ("the image needs", flavor.ephemeral_gib);
        let needs = [
            (
                "kubeadm needs",
                by_kubeadm("numcpu", cores),
                "vCPUs",
                flavor.vcpus,
            ),
            (
                "kubeadm needs",
                by_kubeadm("mem", ram),
                "MiB of RAM",
                flavor.ram_mib,
            ),
            (
                by_image,
                self.image.map_or(0, Image::min_ram_mib),
                "MiB of RAM",
                flavor.ram_mib,
            ),
            (
                by_image,
                on_disk.map_or(0, Image::min_disk_gib),
                "GiB of disk",
                flavor.disk_gib,
            ),
            (
                "local devices need",
                local_disks.fold(0, u64::saturating_add),
                "GiB of ephemeral disk",
                ephemeral,
            ),
        ];
        let unmet = needs.into_iter().filter(|(_, least, _, has)| has < least);
        unmet
            .map(|(who, least, unit, has)| format!("{who} {least} {unit}, and it has {has}"))
            .collect()
    }
}
