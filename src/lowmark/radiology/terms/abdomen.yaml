findings:
  pneumoperitoneum: {urgency: critical, unsided: true, site: peritoneum, forms: [gas + peritoneum retroperitoneum], hints: [gas + diaphragm], en: [pneumoperiton*, pneumoretroperiton*, free air, free gas, free intraperitoneal air, free intraperitoneal gas, rigler, air under the, gas under the, air beneath the, gas beneath the, air below the, gas below the], pt: [ar livre, gas livre, gas extraluminal], loosely: [extraluminal gas, extraluminal air]}
  free_fluid: {urgency: minor, site: peritoneum, forms: [fluid + peritoneum], en: [free fluid, ascites, free pelvic fluid], pt: [liquido livre, ascite]}
  hemoperitoneum: {urgency: critical, unsided: true, site: peritoneum, implies: [free_fluid], hints: [free_fluid], forms: [hemorrhage + peritoneum], en: [hemoperiton*]}
  bowel_obstruction: {site: gut, unsided: true, forms: [obstruction + gut, occlusion + gut], hints: [dilation + gut, obstruction], en: [sbo, lbo, transition point, transition zone], pt: [ponto de transicao, suboclusao]}
  closed_loop_obstruction: {is_a: bowel_obstruction, en: [closed loop], pt: [alca fechada]}
  ileus: {urgency: significant, site: gut, implies: [dilation], en: [ileus, pseudo obstruction], pt: [ileo paralitico, ileo adinamico]}
  volvulus: {urgency: critical, unsided: true, site: gut, implies: [bowel_obstruction], forms: [torsion + gut peritoneum mesenteric_vessel, whirl + gut peritoneum mesenteric_vessel], en: [volvulus, coffee bean, corkscrew], pt: [volvo, volvulo, grao de cafe]}
  malrotation: {urgency: critical, unsided: true, site: gut, en: [malrotat*], pt: [ma rotacao]}
  intussusception: {urgency: critical, site: gut, en: [intussuscept*, telescop*, pseudokidney, bowel within bowel, target sign, target shaped mass, intussusceptum], pt: [intussuscep*, invaginac*], hints: [mass + gut, mass]}
  bowel_ischemia: {site: gut, forms: [ischemia + gut peritoneum, infarct + gut, no_flow + gut, necrosis + gut], hints: [pneumatosis, portal_venous_gas, occlusion + mesenteric_vessel, strangulation]}
  pneumatosis: {urgency: critical, acute_only: true, site: gut, en: [pneumatosis, intramural gas, intramural air, intramural bowel gas, bowel wall gas, gas in the bowel wall, gas within the bowel wall, pneumatosis intestinalis], pt: [pneumatose, gas intramural]}
  portal_venous_gas: {urgency: critical, site: portal_vein, forms: [gas + portal_vein], en: [pvg, pv gas], pt: [aeroportia]}
  necrotizing_enterocolitis: {urgency: critical, site: gut, hints: [pneumatosis], en: [necrotizing enterocolitis, nec], pt: [enterocolite necro*]}
  strangulation: {urgency: critical, implies: [hernia], en: [strangulat*, incarcerat*, irreducible, nonreducible, non reducible], pt: [estrangula*, encarcera*]}
  internal_hernia: {urgency: critical, is_a: hernia, en: [internal hernia, petersen], pt: [hernia interna]}
  toxic_megacolon: {urgency: critical, site: colon, hints: [dilation + colon], en: [megacolon]}
  appendicitis: {urgency: critical, site: appendix, unsided: true, forms: [inflammation + appendix], hints: [dilation + appendix, enlargement + appendix, thickening + appendix, stranding + appendix, perforation + appendix, noncompressible + abdomen], en: [appendicitis, acute appy, early appy], pt: [apendicite]}
  appendicolith: {is_a: stone, site: appendix, en: [appendicolith, fecalith], pt: [apendicolito]}
  diverticulitis: {urgency: critical, site: colon, implies: [diverticulosis], hints: [inflammation + colon], en: [diverticulitis], pt: [diverticulite]}
  diverticulosis: {urgency: minor, site: gut, en: [diverticul*, tics]}
  colitis: {urgency: significant, site: gut, forms: [inflammation + gut], hints: [thickening + gut], en: [colitis, enteritis, ileitis, pancolitis, ulcerative colitis], pt: [colite, enterite]}
  pyloric_stenosis: {urgency: critical, site: pylorus, forms: [stenosis + pylorus], hints: [thickening + pylorus], en: [hps]}
  atresia: {urgency: critical, en: [atresia, double bubble], pt: [dupla bolha]}
  cholecystitis: {urgency: critical, acute_only: true, unsided: true, site: gallbladder, forms: [inflammation + gallbladder], hints: [thickening + gallbladder], en: [cholecystitis, acute chole], pt: [colecistite]}
  gallstones: {site: gallbladder, forms: [stone + gallbladder], en: [gallstone, cholelithiasis, sludge], pt: [colelitiase, colecistolitiase, litiase biliar, calculos biliares]}
  bile_duct_stone: {urgency: significant, site: bile_duct, forms: [stone + bile_duct], en: [choledocholithiasis], pt: [coledocolitiase]}
  cholangitis: {urgency: critical, site: bile_duct, en: [cholangitis], pt: [colangite]}
  pancreatitis: {urgency: critical, acute_only: true, site: pancreas, forms: [inflammation + pancreas], hints: [stranding + pancreas, edema + pancreas], en: [pancreatitis], pt: [pancreatite]}
  pancreatic_necrosis: {urgency: critical, site: pancreas, implies: [pancreatitis], forms: [necrosis + pancreas, no_flow + pancreas], en: [nec pancreas, nec pancreatitis]}
  emphysematous_infection: {urgency: critical, forms: [gas + kidney], hints: [gas], en: [emphysematous pyelo*, emphysematous chole*, emphysematous cystitis, emphysematous gastritis, gas forming, epn], pt: [pielonefrite enfisematosa, colecistite enfisematosa, cistite enfisematosa], implies: [pyelonephritis, cholecystitis]}
  steatosis: {urgency: minor, site: liver, en: [steato*, fatty liver, fatty infiltration], pt: [esteato*, infiltracao gordurosa]}
  cirrhosis: {urgency: significant, site: liver, en: [cirrho*, portal hypertension, varices], pt: [cirro*, hepatopatia]}
  organomegaly: {urgency: minor, is_a: enlargement, en: [splenomegaly, hepatomegaly, hepatosplenomegaly, prostatomegaly, bph, goiter], pt: [esplenomegalia, hepatomegalia, bocio]}
  budd_chiari: {is_a: thrombosis, site: liver, en: [budd chiari]}
  urinary_stone: {site: kidney, forms: [stone + kidney], en: [nephrolithiasis, urolithiasis], pt: [nefrolitiase]}
  ureteral_stone: {urgency: significant, is_a: urinary_stone, site: ureter, forms: [stone + ureter], en: [ureterolithiasis], pt: [ureterolitiase]}
  hydronephrosis: {urgency: significant, critical_if: severe, site: kidney, forms: [dilation + kidney, hydro + abdomen], en: [hydronephro*, hydroureter*, pelvicaliectasis], pt: [hidronefrose, ureterohidronefrose, uretero hidronefrose]}
  urinary_obstruction: {site: kidney, forms: [obstruction + kidney], implies: [hydronephrosis], hints: [hydronephrosis, ureteral_stone], en: [obstructive uropathy, urinary obstruction]}
  nonobstructing: {urgency: none, en: [nonobstruct*, non obstruct*, nonocclusive, non occlusive], pt: [nao obstrutiv*, nao oclusiv*]}
  pyelonephritis: {urgency: significant, site: kidney, forms: [inflammation + kidney], en: [pyelonephritis, pyelo], pt: [pielonefrite]}
  pyonephrosis: {urgency: critical, site: kidney, implies: [hydronephrosis, pyelonephritis], en: [pyonephrosis], pt: [pionefrose]}

  ovarian_torsion: {site: adnexa, forms: [torsion + adnexa, whirl + adnexa], hints: [no_flow + adnexa]}
  testicular_torsion: {site: testis, forms: [torsion + scrotum, no_flow + testis, whirl + scrotum]}
  hemorrhagic_cyst: {is_a: cyst, en: [hemorrhagic cyst, hemorrhagic ovarian cyst, hemorrhagic corpus luteum, endometrioma, cyst with internal blood product, cyst with blood product, cyst containing blood, hemorrhagic _ cyst, hemorrhagic _ _ cyst], pt: [cisto hemorragico]}
  tubo_ovarian_abscess: {site: adnexa, forms: [abscess + adnexa], en: [toa, pyosalpinx]}
  scrotal_fluid: {urgency: minor, site: scrotum, en: [hydrocele, varicocele, spermatocele], pt: [hidrocele]}
  retroperitoneal_hemorrhage: {site: retroperitoneum, forms: [hemorrhage + retroperitoneum]}
  bowel_injury: {urgency: critical, site: gut, forms: [injury + gut]}
  epididymitis: {urgency: significant, forms: [inflammation + scrotum], site: scrotum, en: [epididymitis, orchitis], pt: [epididimite, orquite, orquiepididimite]}
  ectopic_pregnancy: {urgency: critical, site: pelvis, hints: [mass + adnexa], implies: [mass], en: [ectopic, heterotopic pregnancy, tubal pregnancy, tubal ring, extrauterine, interstitial pregnancy, scar pregnancy, tubal gestational sac, adnexal gestational sac, sac in the _ tube, sac in the _ fallopian, tubal sac], pt: [ectopic*, gravidez tubaria, gestacao tubaria, anel tubario, saco gestacional na tuba, saco gestacional na trompa]}
  placental_abruption: {urgency: critical, site: placenta, forms: [hemorrhage + placenta, collection + placenta], en: [abruption, abruptio, placental separation], pt: [descolamento, dpp]}
  subchorionic_hematoma: {urgency: significant, site: placenta, en: [subchorionic hemorrhag*, subchorionic hematoma, subchorionic bleed], pt: [hematoma subcorionico]}
  placenta_previa: {urgency: critical, site: placenta, en: [previa, praevia, placenta previa, covers the internal, covering the internal], pt: [placenta previa, vasa previa, recobrindo o orificio]}
  placenta_accreta: {urgency: critical, site: placenta, en: [accreta, increta, percreta], pt: [acreta, acretismo]}
  heartbeat: {urgency: none, lacking: fetal_demise, en: [cardiac activity, heartbeat, heart beat, cardiac motion, heart motion, heart tone, fhr, fht, heart activity, fca, fhb], pt: [batimento, atividade cardiaca, bcf]}
  fetal_demise: {urgency: critical, site: fetus, en: [demise, iufd, fetal death, pregnancy failure, failed pregnancy, pregnancy loss, nonviable, non viable, missed abortion, miscarriage], pt: [obito, abortamento, aborto], denied_by: [live, living, viable, vivo, viavel]}
  diastolic_flow: {urgency: none, lacking: abnormal_umbilical_flow, en: [diastolic flow, edf], pt: [fluxo diastolico]}
  abnormal_umbilical_flow: {urgency: critical, site: fetus, forms: [reversed_flow + fetus], en: [aedf, redf, aedv, redv], pt: [diastole zero, diastole reversa], hints: [irregularity + umbilical_cord]}
  oligohydramnios: {urgency: critical, site: fetus, en: [oligohydramnios, anhydramnios, oligo], pt: [oligoidramnio, oligodramnio, oligoamnio, anidramnio]}
  fetal_compromise: {urgency: critical, site: fetus, en: [hydrops, growth restriction, iugr, fgr, bradycardia, cord prolapse, twin twin transfusion, ttts, cord has prolapsed, prolapsed cord, prolapsed umbilical cord, cord _ prolapse*], pt: [hidropisia, restricao de crescimento, bradicardia, prolapso de cordao], hints: [abnormal_umbilical_flow]}
  short_cervix: {urgency: critical, site: uterus, en: [short cervix, cervical insufficiency, cervical incompetence, cervical shortening, shortened cervix, funneling], pt: [colo curto, incompetencia istmo*]}
  retained_products: {urgency: significant, site: uterus, en: [retained product, rpoc, molar pregnancy], pt: [restos ovulares, restos placentarios]}
