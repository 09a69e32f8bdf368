// Tries the page of `compare` on a phone.
import { join } from "node:path";
import { test } from "node:test";
import { PHONE, assertColumnOnScreen, dryscale, open } from "./harness.js";

const SCALED = "ScaledObject/checkout/spec";
const flags = [
  ["--head-set", `${SCALED}.advanced.horizontalPodAutoscalerConfig.behavior.scaleDown.stabilizationWindowSeconds=0`],
  ["--head-set", `${SCALED}.maxReplicaCount=4`],
  ["--head-set", "Deployment/checkout/spec.template.spec.containers[0].resources.requests.cpu=2"],
  ["--budget", "checkout.dropped=+5%"],
  ["--seeds", "2", "--shift-phases"],
];
const out = dryscale("compare", "../../scenarios/prometheus-outage.yaml", ...flags.flat());

test("every table's Change column is on a phone's screen", async (t) => {
  await assertColumnOnScreen(await open(t, join(out, "compare.html"), PHONE), /^Change$/);
});
