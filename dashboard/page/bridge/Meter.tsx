import type { Track } from "../generated/protocol";
import { useStore } from "../store";
import { classes } from "../ui/classes";
import { levels } from "./store";
import "./meter.css";

const LABELS = { microphone: "Input level", loopback: "Level of the others" };

export function Meter({ track, bars = 8 }: { track: Track; bars?: number }) {
  const level = useStore(levels)[track];
  return (
    <div className="meter" role="meter" aria-label={LABELS[track]} aria-valuenow={Math.round(level * 100)}>
      {Array.from({ length: bars }, (_, bar) => (
        <i key={bar} className={classes(bar < Math.round(level * bars) && "lit")} />
      ))}
    </div>
  );
}
