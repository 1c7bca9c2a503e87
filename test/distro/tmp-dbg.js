import { settled, populate, keepListed } from "./stories.js";
const cluster = settled(3, +process.argv[2]); const world=cluster.workload; const [, ...mortals]=cluster.nodes; const IP=process.argv[3];
const { chance } = cluster;
const beaters = Array.from({ length: 20 }, () => {
  const metadata = { "preserved.heart.beat.interval": `${Math.round(chance.between(2000, 7000))}` };
  return world.http(world.anyReady(), undefined, { metadata });
});
const log=(...a)=>console.log(Math.round(cluster.nowMs),...a);
const hook=(n)=>{n.run.naming.onPublished(p=>{if(p.client.id.startsWith(IP+":"))log(n.name,"pub",p.client.holding.owner.epoch,p.client.state,p.reason,p.instances.map(i=>i.healthy))});
 const h=n.run.core.heartbeats,b=h.beat.bind(h);h.beat=(s,e)=>{const r=b(s,e);if(e.ip===IP)log(n.name,"BEAT",r);return r}};
cluster.nodes.forEach(hook); log(beaters.find(b=>b.ip===IP)?.fields);
keepListed(world, [...beaters, ...populate(world, 1)]);
try{for (let step = 0; step < 12; step++) {
  const node = chance.pick(mortals);
  if (!node.isUp) {node.start();hook(node);log("start",node.name,node.run.core.own.owner.epoch)}
  else if (chance.odds(0.4)) {log("stop",node.name);node.run.stop();}
  else {const k=chance.pick(["kill", "cutPower"]);log(k,node.name);node[k]();}
  cluster.run(chance.spread(100, 20_000));
}}catch(e){log(e.message, world.refusesConnections)}
