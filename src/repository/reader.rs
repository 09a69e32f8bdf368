//! Sorting the files of a repository: kustomizations, charts, plain manifests, and strays.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::bundle::Bundle;
use super::chart::{CHART_FILE, Chart};
use super::kinds::{self, collected};
use super::kustomize::{self, DocumentCache, Kustomization, Kustomizations};
use super::omissions::{Omissions, Place, Reason};
use super::plain::{self, ManifestFile};
use super::{Options, Repository, gitops, loans, walk};
use crate::diagnostic::{Error, Result};
use crate::document::files;
use crate::document::indexes::Reports;
use crate::document::yaml::{self, Node};
use crate::manifest::{
    Class, Object, ScaleTarget, declares_autoscaler, refuse_unrendered, sets_autoscaling,
    unmodelled,
};

/// The bytes beyond which a file is taken for data and is not parsed, unless it has one of the
/// [`MARKS`].
const LARGE: usize = 64 << 10;
const MARKS: [&str; 4] = ["apiVersion", "node_groups", "resources:", "autoscal"];

pub(super) struct Reader<'a> {
    options: &'a Options,
    manifests: Vec<ManifestFile>,
    kustomizations: Vec<Kustomization>,
    /// The documents so far, kept only once there is a kustomization that could list them.
    cache: Option<DocumentCache>,
    charts: BTreeMap<PathBuf, Chart>,
    /// The folders that the command line names.
    folders: BTreeSet<PathBuf>,
    omissions: Omissions,
    /// The number of objects, charts and omissions so far. A path that adds none is refused.
    seen: usize,
}

impl<'a> Reader<'a> {
    pub(super) fn new(options: &'a Options) -> Self {
        Self {
            options,
            manifests: Vec::new(),
            kustomizations: Vec::new(),
            cache: None,
            charts: BTreeMap::new(),
            folders: BTreeSet::new(),
            omissions: Omissions::default(),
            seen: 0,
        }
    }

    /// Adds a path of the command line, which must hold something.
    pub(super) fn add(&mut self, path: &Path) -> Result<()> {
        let (seen, passed_over) = (self.seen, self.omissions.passed_over().len());
        if path.is_dir() { self.add_folder(path) } else { self.add_named(path) }?;
        if self.seen > seen {
            return Ok(());
        }
        let stray = self.omissions.passed_over().find(|it| Path::new(&it.file).starts_with(path));
        let fix = match stray.filter(|_| self.omissions.passed_over().len() > passed_over) {
            Some(stray) => format!("name a folder of manifests, or mend {stray}"),
            None if path.is_dir() => {
                "name a folder of manifests; hidden, excluded and Git-ignored files are left out"
                    .into()
            }
            None => "give rendered manifests, and check that the command that makes them succeeded"
                .into(),
        };
        Err(Error::new(format!("{} holds no Kubernetes object", files::name_of_path(path)), fix))
    }

    fn add_folder(&mut self, path: &Path) -> Result<()> {
        self.folders.insert(path.to_owned());
        let mut found = walk::files_under(path, &self.options.excluded)?;
        for (file, _) in found.extract_if(.., |(file, _)| walk::test_data(file, path).is_some()) {
            if files::read_text(&file).is_ok_and(|content| declares_autoscaler(&content)) {
                self.list(Reason::TestData, walk::test_data(&file, path).unwrap_or(&file));
            }
        }
        for (file, _) in found.iter().filter(|(file, _)| file.ends_with(CHART_FILE)) {
            let folder = file.parent().unwrap_or(path);
            // A subchart is rendered with its parent.
            if self.chart_of(file).is_none() {
                self.charts.insert(folder.to_owned(), Chart::new(folder));
                self.seen += 1;
            }
        }
        if found.iter().any(|(file, _)| kustomize::is_kustomization(file, &[])) {
            self.cache.get_or_insert_default();
        }
        let mut reports = Reports::default();
        for (file, listed) in found {
            if !reports.include(&file)
                && let Err(error) = listed.and_then(|()| self.add_found(&file))
            {
                self.omissions.pass_over(Place::of_error(&file, &error));
            }
        }
        Ok(())
    }

    fn add_named(&mut self, path: &Path) -> Result<()> {
        let content = match files::is_standard_input(path) {
            true => files::read_standard_input()?,
            false => files::read_text(path)?,
        };
        let documents = yaml::parse_file(&files::name_of_path(path), content)?;
        if kustomize::is_kustomization(path, &documents) {
            self.kustomizations.extend(Kustomization::of(path, documents));
            self.seen += 1;
            return Ok(());
        }
        let collection = collected(&documents);
        refuse_unrendered(&collection)?;
        self.seen += usize::from(collection.len() > 0 || kustomize::is_patch(path));
        self.manifests.push(ManifestFile { path: path.to_owned(), is_named: true, collection });
        Ok(())
    }

    fn add_found(&mut self, file: &Path) -> Result<()> {
        let content = files::read_text(file)?;
        let has_autoscaler = declares_autoscaler(&content);
        let (renders, is_in_chart) = (self.options.renders, self.chart_of(file).is_some());
        if let Some(chart) = self.chart_of(file) {
            chart.note_values(file);
            let inside = file.strip_prefix(&chart.folder).unwrap_or(file);
            if inside.iter().any(|part| part == "templates") {
                chart.has_autoscaler |= has_autoscaler;
                if renders || content.contains("{{") {
                    return Ok(());
                }
            }
        }
        if !files::has_manifest_extension(file) && !file.ends_with("Kustomization") {
            if has_autoscaler {
                self.list(Reason::Generator, file);
            }
            return Ok(());
        }
        if content.len() > LARGE && !MARKS.iter().any(|mark| content.contains(mark)) {
            return Ok(());
        }
        let read = yaml::parse_file(&file.display().to_string(), content)
            .and_then(|documents| self.add_documents(file, documents, is_in_chart));
        if read.is_err() && has_autoscaler {
            self.list(Reason::UnreadableAutoscaler, file);
        }
        read
    }

    fn add_documents(
        &mut self,
        file: &Path,
        mut documents: Vec<Node>,
        is_in_chart: bool,
    ) -> Result<()> {
        if kustomize::is_kustomization(file, &documents) {
            self.kustomizations.extend(Kustomization::of(file, documents));
            self.seen += 1;
            return Ok(());
        }
        let is_values = |document: &Node| !document.has_key("kind") && sets_autoscaling(document);
        if !is_in_chart
            && file.to_string_lossy().contains("values")
            && documents.iter().any(is_values)
        {
            self.list(Reason::Values, file);
        }
        let irrelevant = documents.extract_if(.., |document| !kinds::may_matter(document)).count();
        let mut collection = collected(&documents);
        if let Some(cache) = &mut self.cache {
            cache.put(file, documents);
        }
        refuse_unrendered(&collection)?;
        // Other tools have a `kind: Job` too, and a refused workload matters only beside an autoscaler.
        let has_subject = collection.objects.iter().any(Object::is_autoscaler)
            || collection.refused.iter().any(|(node, _)| kinds::is_subject(node));
        let strays = if has_subject { Vec::new() } else { std::mem::take(&mut collection.refused) };
        self.seen += collection.len() + irrelevant;
        if collection.len() > 0 {
            self.manifests.push(ManifestFile {
                path: file.to_owned(),
                is_named: false,
                collection,
            });
        }
        let stray = strays.into_iter().find(|(node, _)| node.has_key("apiVersion"));
        stray.filter(|_| !kustomize::is_patch(file)).map_or(Ok(()), |(_, error)| Err(error))
    }

    fn list(&mut self, reason: Reason, path: &Path) {
        self.omissions.add(reason, Place::path(path, None));
        self.seen += 1;
    }

    fn chart_of(&mut self, file: &Path) -> Option<&mut Chart> {
        let folder = file.ancestors().find(|folder| self.charts.contains_key(*folder))?;
        self.charts.get_mut(folder)
    }

    pub(super) fn finish(mut self) -> Result<Repository> {
        let cache = self.cache.take().unwrap_or_default();
        let found = std::mem::take(&mut self.kustomizations);
        let mut kustomizations = Kustomizations::read(found, cache, self.options);
        let mut built = kustomizations.bundles(&mut self.omissions)?;
        for chart in self.charts.values() {
            built.extend(chart.bundles(self.options, &mut self.omissions)?);
        }
        let mut files = kustomizations.files();
        files.extend(self.manifests.iter().map(|file| file.path.clone()));
        self.manifests.retain(|file| !kustomizations.uses(&file.path));
        let Self { manifests, folders, mut omissions, .. } = self;
        let mut bundles = plain::bundles(manifests, &folders, &mut omissions);
        bundles.extend(built);
        loans::borrow_workloads(&mut bundles);
        gitops::note_patches(&mut bundles, &mut omissions);
        bundles.iter().for_each(|bundle| list_unchecked(bundle, &mut omissions));
        loans::borrow_limit_ranges(&mut bundles);
        Ok(Repository { bundles, omissions, files })
    }
}

fn list_unchecked(bundle: &Bundle, omissions: &mut Omissions) {
    for (object, bearing) in unmodelled(bundle.objects()) {
        let place = Place::at(&object.node.location, object.written_title());
        omissions.add(Reason::Object(bearing), place);
    }
    let autoscalers = || bundle.objects().iter().filter(|object| object.is_autoscaler());
    for (formula, reason) in autoscalers().filter_map(Object::unsimulated_formula) {
        omissions.add(Reason::Formula, Place::at(formula.location(), reason));
    }
    let targets = BTreeSet::from_iter(
        ScaleTarget::all_in(bundle.objects()).into_iter().map(|it| it.name.name),
    );
    let is_guessed_target = |object: &&Object| {
        object.is_workload()
            && targets.contains(&object.name.name)
            && object.stand_ins.iter().any(|each| each.is_guess())
    };
    let pools = bundle.objects().iter().filter(|it| it.class == Class::Other && it.scales_nodes());
    for object in
        autoscalers().chain(pools).chain(bundle.objects().iter().filter(is_guessed_target))
    {
        omissions.add_placeholders(object);
    }
}
