import { Plus, Trash2 } from "lucide-react";
import { useState } from "react";
import { api, path } from "@/api/client";
import { refresh, useWholeList } from "@/api/query";
import type { ResourceProfile } from "@/api/types";
import { saveSettings, useSurroundings } from "@/app/workspace";
import { common } from "@/i18n/common";
import { uniqueId } from "@/lib/ids";
import { ConfirmButton, Dialog, DialogButton } from "@/ui/Dialog";
import { type Option, SelectField, TextField } from "@/ui/fields";
import { Failure } from "@/ui/Findings";
import { Rows } from "@/ui/Rows";
import { SectionHead } from "@/ui/SectionHead";
import { changeSettings } from "./changeSettings";
import { t } from "./text";

const reloadProfiles = () => refresh("/resources");

export function ResourceProfiles() {
  const { settings } = useSurroundings();
  const { data: profiles = [], error } = useWholeList<ResourceProfile>("/resources");

  async function remove(id: string) {
    await api.delete(path`/resources/${id}`);
    reloadProfiles();
    if (id === settings.defaultResourceProfileId)
      await saveSettings({ defaultResourceProfileId: null });
  }

  return (
    <section className="stack">
      <SectionHead title={t.profiles} hint={t.profilesHint}>
        <DialogButton
          icon={Plus}
          dialog={(close) => <ProfileDialog profiles={profiles} onClose={close} />}
        >
          {t.addProfile}
        </DialogButton>
      </SectionHead>
      <Failure error={error} />
      {profiles.map((profile) => (
        <div key={profile.id} className="card row">
          <div className="grow">
            <h3>
              {profile.name} <code>{profile.id}</code>
            </h3>
            <small>
              {profile.bindings
                .map((binding) => `${binding.requirementId} → ${binding.resourceId}`)
                .join(", ")}
            </small>
          </div>
          <DialogButton
            dialog={(close) => (
              <ProfileDialog profiles={profiles} saved={profile} onClose={close} />
            )}
          >
            {common.edit}
          </DialogButton>
          <ConfirmButton
            icon={Trash2}
            label={t.deleteNamed({ name: profile.name })}
            warning={t.deleteProfile}
            onConfirm={() => remove(profile.id)}
          />
        </div>
      ))}
      {(profiles.length > 0 || settings.defaultResourceProfileId) && (
        <SelectField
          label={t.defaultProfile}
          value={settings.defaultResourceProfileId}
          options={[["", common.none], ...profiles.map(({ id, name }): Option => [id, name])]}
          onChange={(id) => changeSettings({ defaultResourceProfileId: id || null })}
        />
      )}
    </section>
  );
}

interface DialogProps {
  profiles: ResourceProfile[];
  saved?: ResourceProfile;
  onClose: () => void;
}

function ProfileDialog({ profiles, saved, onClose }: DialogProps) {
  const [initial] = useState<ResourceProfile>(
    () => saved ?? { id: uniqueId("profile"), name: "", bindings: [] },
  );
  const [profile, setProfile] = useState(initial);
  const name = profile.name.trim();
  const isUnfit = !name || profiles.some((it) => it.id !== profile.id && it.name.trim() === name);
  return (
    <Dialog
      title={t.profile}
      hasEdits={profile !== initial}
      onClose={onClose}
      action={{
        label: common.save,
        run: () => api.post("/resources", { ...profile, name }).then(reloadProfiles),
      }}
    >
      <TextField
        label={common.name}
        required
        problem={profile.name && isUnfit ? t.profileNameTaken : undefined}
        value={profile.name}
        onChange={(typed) => setProfile({ ...profile, name: typed })}
      />
      <Rows
        items={profile.bindings}
        onChange={(bindings) => setProfile({ ...profile, bindings })}
        addLabel={t.addBinding}
        create={() => ({ requirementId: "", resourceId: "", type: "" })}
      >
        {(binding, patch) => (
          <div className="pair">
            <TextField
              label={t.requirement}
              required
              value={binding.requirementId}
              onChange={(requirementId) => patch({ requirementId })}
            />
            <TextField
              label={common.type}
              required
              value={binding.type}
              onChange={(type) => patch({ type })}
            />
            <TextField
              label={t.resource}
              required
              value={binding.resourceId}
              onChange={(resourceId) => patch({ resourceId })}
            />
          </div>
        )}
      </Rows>
    </Dialog>
  );
}
